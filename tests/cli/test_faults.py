"""Nothing that was there before is lost, and a write that fails never passes for a success."""

import fcntl
import json
import os
import resource
import signal
import subprocess

import numpy as np
import pytest
from scipy.io import wavfile

OLD = b"what was there before\n"
BOWL = "minimize x^2+5*y^2 --start x=1,y=1"
LONG_PATH = f"{BOWL} --rate 1e-5 --steps 5000"
ENDLESS = "minimize x+y --start x=1,y=1 --rate 1e-9 --steps 1e15 --time 3"
NETWORK = "fit line.csv --target y --model network --hidden 4 --epochs 1"
ECHO = "cancel-echo --far far.wav --mic mic.wav"
# Each ends with the option of an output, and comes with a name for it.
OUTPUTS = [
    (f"{BOWL} --path", "out.csv"),
    (f"{BOWL} --plot", "out.svg"),
    ("fit line.csv --target y --save", "out.json"),
    ("fit line.csv --formula y=a*x --start a=1 --save", "out.json"),
    (f"{NETWORK} --save", "out.json"),
    ("predict model.json line.csv --out", "out.csv"),
    ("solve a.mtx b.txt --out", "out.mtx"),
    ("pde decay.toml --steps 0 --at line.csv --out", "out.csv"),
    ("explore x^2 --steps 2 --rate 0.1 --export", "out.html"),
    (f"{ECHO} --out", "out.wav"),
    (f"{ECHO} --out", "out.flac"),
]
each_output = pytest.mark.parametrize(("words", "name"), OUTPUTS)


class Folder:
    """A scratch folder with inputs for every command."""

    def __init__(self, thalweg):
        self.program, self.path = thalweg.program, thalweg.folder
        self["line.csv"] = b"x,y\n0,1\n0.25,1.6\n0.5,2\n0.75,2.4\n1,3.1\n"
        self["a.mtx"] = b"%%MatrixMarket matrix array real general\n2 1\n1\n2\n"
        self["b.txt"] = b"1\n3\n"
        self["decay.toml"] = (
            b'unknowns = ["y"]\nequations = ["y_x = 2"]\ndata = "line.csv"\n[domain]\nx = [0, 1]\n'
        )
        noise = np.random.default_rng(0).integers(-3000, 3000, (2, 2000), np.int16)
        for name, sound in zip(["far.wav", "mic.wav"], noise, strict=True):
            wavfile.write(self.path / name, 8000, sound)
        assert self.run("fit line.csv --target y --save model.json").returncode == 0

    def __getitem__(self, name):
        return (self.path / name).read_bytes()

    def __setitem__(self, name, contents):
        (self.path / name).write_bytes(contents)

    def contents(self):
        return {file.name: file.read_bytes() for file in self.path.iterdir() if file.is_file()}

    def start(self, line, most_bytes=None):
        """The line may redirect, as in a shell."""
        return subprocess.Popen(
            ["bash", "-fc", f'exec "$0" {line}', self.program],
            cwd=self.path,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: prepare_child(most_bytes),
        )

    def run(self, line, **limit):
        with self.start(line, **limit) as process:
            try:
                out, errors = process.communicate(timeout=60)
            finally:
                process.kill()
        return subprocess.CompletedProcess(line, process.returncode, out, errors.decode())

    def refusal(self, line, **limit):
        """The message of a command that must fail and change nothing."""
        before = self.contents()
        done = self.run(line, **limit)
        assert done.returncode == 2, done
        assert self.contents() == before
        return done.stderr


def prepare_child(most_bytes):
    if most_bytes is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.fixture
def folder(thalweg):
    return Folder(thalweg)


@each_output
def test_a_file_that_lacks_room_for_its_last_byte_leaves_the_old_one(folder, words, name):
    assert folder.run(f"{words} {name}").returncode == 0
    size = len(folder[name])
    folder[name] = OLD
    assert f"{name}: Cannot write: File too large" in folder.refusal(f"{words} {name}", most_bytes=size - 1)


@each_output
def test_a_full_device_is_an_error(folder, words, name):
    assert "standard output: Cannot write: No space left" in folder.refusal(f"{words} - >/dev/full")


@pytest.mark.parametrize("words", [BOWL, f"{BOWL} --json", "--help", "--manual", "explore --no-browser"])
@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_a_report_that_cannot_be_printed_is_an_error(folder, words, redirection):
    assert "annot write" in folder.refusal(f"{words} {redirection}")


def test_closed_standard_error_only_silences_the_remarks(folder):
    assert (
        folder.run("explore line.csv --target y --steps 2 --rate 0.1 --export out.html 2>&-").returncode == 0
    )
    assert folder["out.html"].startswith(b"<!doctype")


@pytest.mark.parametrize("descriptor", [3, 4])
def test_a_descriptor_that_was_not_given_is_not_taken_for_another_output(folder, descriptor):
    line = f"fit line.csv --target y --save model.json --path /dev/fd/{descriptor}"
    assert "Bad file descriptor" in folder.refusal(line)


def test_a_failed_output_does_not_cost_the_result_in_json(folder):
    done = folder.run(f"{BOWL} --plot /dev/full --json")
    assert (done.returncode, json.loads(done.stdout)["file"]) == (2, "/dev/full")
    assert json.loads(done.stderr)["parameters"] == pytest.approx({"x": 0, "y": 0}, abs=1e-9)


def test_one_failed_output_does_not_cost_the_others(folder):
    done = folder.run("fit line.csv --target y --save /dev/full --path /dev/full --plot out.svg")
    assert done.returncode == 2
    assert done.stderr.count("No space left") == 2
    assert "Converged" in done.stderr
    assert "Saved" not in done.stderr
    assert folder["out.svg"].endswith(b"</svg>\n")


def test_a_reader_that_leaves_does_not_cost_the_other_outputs(folder):
    with folder.start(f"{LONG_PATH} --path - --plot out.svg") as process:
        assert process.stdout.readline() == b"step,loss,x,y\n"
        process.stdout.close()
        assert process.wait() == 128 + signal.SIGPIPE
        assert b"Cannot write" not in process.stderr.read()
    assert folder["out.svg"].endswith(b"</svg>\n")


@pytest.mark.parametrize("killer", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_kill_in_mid_write_leaves_the_old_file_and_nothing_else(folder, killer):
    try:
        os.close(os.open(folder.path, os.O_TMPFILE | os.O_RDWR))
    except OSError:
        pytest.skip("this file system has no nameless files")
    folder["out.wav"] = OLD
    before = folder.contents()
    header = folder["mic.wav"][:40] + (2**30).to_bytes(4, "little")
    with folder.start("cancel-echo --far far.wav --mic - --out out.wav") as process:
        # This is several times what a pipe holds, so most of it has been cleaned and written on return.
        process.stdin.write(header + bytes(4 * fcntl.fcntl(process.stdin, fcntl.F_GETPIPE_SZ)))
        process.stdin.flush()
        process.send_signal(killer)
        process.communicate(bytes(60_000))
    assert process.returncode in (-killer, 128 + killer)
    assert folder.contents() == before


@pytest.mark.parametrize(
    "line",
    [
        "fit line.csv --target y --save line.csv",
        "fit line.csv --target y --path sub/../line.csv",
        "fit line.csv --target y --plot soft",
        "fit soft --target y --save hard",
        "fit - --target y --save line.csv <line.csv",
        "fit b.txt --target 1 --validation line.csv --save hard",
        "predict model.json line.csv --out model.json",
        "solve a.mtx b.txt --out b.txt",
        "explore line.csv --target y --export soft",
        f"{ECHO} --out mic.wav",
        f"{NETWORK} --resume model.json --path model.json",
        "pde decay.toml --save decay.toml",
        "pde decay.toml --plot hard",
        f"{BOWL} --path new --plot ./new",
        f"{BOWL} --path sub/new --plot door/new",
        f"{BOWL} --path new --plot dangling",
    ],
)
def test_an_output_may_not_be_an_input_or_another_output(folder, line):
    (folder.path / "sub").mkdir()
    for link, target in [("soft", "line.csv"), ("door", "sub"), ("dangling", "new")]:
        (folder.path / link).symlink_to(target)
    os.link(folder.path / "line.csv", folder.path / "hard")
    assert "would overwrite" in folder.refusal(line)


@pytest.mark.parametrize("words", ["predict model.json line.csv", "pde decay.toml"])
def test_standard_output_may_not_go_to_an_input(folder, words):
    assert "Standard output goes to" in folder.refusal(f"{words} >>line.csv")


def test_a_standard_stream_serves_one_file(folder):
    assert "not both --path and --plot" in folder.refusal(f"{BOWL} --path - --plot /dev/stdout")
    assert "not both A and B" in folder.refusal("solve - -")
    assert b"cannot share" in folder.run("solve a.mtx b.txt --out /dev/stdout --json").stdout


def test_a_resumed_network_is_replaced_whole_or_not_at_all(folder):
    folder.run(f"{NETWORK} --save net.json")
    again = f"{NETWORK} --resume net.json --save net.json"
    assert "too large" in folder.refusal(again, most_bytes=100)
    assert b"Saved the model" in folder.run(again).stdout


@pytest.mark.parametrize("output", ["/dev/stdout >>log", "log >>log", "/dev/fd/3 3>>log"])
def test_an_open_file_is_continued_and_gets_no_report(folder, output):
    folder["log"] = OLD
    assert folder.run(f"{BOWL} --path {output}").returncode == 0
    assert folder["log"] == OLD + folder.run(f"{BOWL} --path -").stdout


def test_a_model_can_go_to_standard_output(folder):
    assert json.loads(folder.run("fit line.csv --target y --save -").stdout) == json.loads(
        folder["model.json"]
    )


def test_a_named_pipe_is_written_and_not_replaced(folder):
    os.mkfifo(folder.path / "pipe")
    with folder.start(f"{BOWL} --path pipe") as process:
        assert folder["pipe"].startswith(b"step,loss")
        assert process.wait() == 0
    assert (folder.path / "pipe").is_fifo()


@pytest.mark.parametrize("exists", [True, False])
def test_a_link_stays_a_link(folder, exists):
    if exists:
        folder["target"] = OLD
    (folder.path / "link").symlink_to("target")
    assert folder.run(f"{BOWL} --path link").returncode == 0
    assert (folder.path / "link").is_symlink()
    assert folder["target"].startswith(b"step,loss")


def test_the_owner_and_the_permissions_are_kept(folder):
    file = folder.path / "out.csv"
    file.touch()
    file.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(file, 1234, 5678)
    before = file.stat()
    assert folder.run(f"{BOWL} --path out.csv").returncode == 0
    after = file.stat()
    assert after.st_size > 0
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
@pytest.mark.parametrize("locked", ["sub", "sub/out.csv"])
def test_a_file_or_folder_that_is_read_only_is_left_alone(folder, locked):
    (folder.path / "sub").mkdir()
    folder["sub/out.csv"] = OLD
    (folder.path / locked).chmod(0o555)
    assert "Permission denied" in folder.refusal(f"{BOWL} --path sub/out.csv")
    assert folder["sub/out.csv"] == OLD


@pytest.mark.parametrize("path", ["absent/out", "line.csv/out", ".", "new/", "loop", "n" * 300, "/dev/fd/9"])
def test_a_bad_path_is_found_before_the_run(folder, path):
    (folder.path / "loop").symlink_to("loop")
    assert folder.refusal(f"{ENDLESS} --path {path}").startswith(f"thalweg: {path}: Cannot write")


@pytest.mark.parametrize("words", [BOWL, "pde decay.toml", f"{ECHO} --out out.wav"])
def test_a_plot_is_not_given_the_name_of_another_format(folder, words):
    assert "writes SVG" in folder.refusal(f"{words} --plot out.PNG")
