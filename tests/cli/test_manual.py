"""The manual page and the completion scripts, each read by the program that it is written for."""

import os
import re
import shutil
import subprocess

import pytest


def run(thalweg, program, *words, stdin=None):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(thalweg.folder),
        "LC_ALL": "C.UTF-8",
        "MANWIDTH": "400",
    }
    done = subprocess.run(
        [program, *words],
        cwd=thalweg.folder,
        env=environment,
        input=stdin,
        capture_output=True,
        text=True,
        timeout=30,
    )
    assert done.stderr == ""
    return done.stdout


def commands(thalweg):
    names = re.findall(r"^  ([a-z][a-z-]+) ", thalweg.run("--help").stdout, re.MULTILINE)
    assert "fit" in names
    return names


def options(thalweg, command):
    return set(re.findall(r"^  (--[\w-]+)", thalweg.run(command, "--help").stdout, re.MULTILINE))


def complete(thalweg, shell, line):
    (thalweg.folder / "script").write_text(thalweg.run("--completion", shell).stdout)
    if shell == "fish":
        offers = run(thalweg, "fish", "-c", "source ./script; complete -C $argv[1]", line)
        return {offer.split("\t")[0] for offer in offers.splitlines()}
    drive = """source ./script; compopt() { compgen -f -- "${COMP_WORDS[-1]}"; }
               COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _thalweg; echo "${COMPREPLY[@]}" """
    return set(run(thalweg, "bash", "-c", drive, "bash", *line.split(" ")).split())


def test_the_manual_page_shows_every_line_of_help_as_it_is_typed(thalweg):
    page = " ".join(
        run(thalweg, "man", "--warnings", "-l", "-", stdin=thalweg.run("--manual").stdout).split()
    )
    for command in commands(thalweg):
        for line in thalweg.run(command, "--help").stdout.splitlines():
            if line.startswith(("  ", "Example: ")):
                assert " ".join(line.removeprefix("Example: ").split()) in page


@pytest.mark.parametrize("shell", ["bash", "fish"])
def test_commands_options_and_files_are_completed(thalweg, shell):
    (thalweg.folder / "rents.csv").touch()
    assert complete(thalweg, shell, "thalweg pred") == {"predict"}
    for command in commands(thalweg):
        assert complete(thalweg, shell, f"thalweg {command} --") == options(thalweg, command)
    assert complete(thalweg, shell, "thalweg fit ren") == {"rents.csv"}
    assert complete(thalweg, shell, "thalweg cancel-echo --far ren") == {"rents.csv"}
    assert complete(thalweg, shell, "thalweg fit --steps ren") == set()


def test_zsh_gets_one_word_for_each_option(thalweg):
    (thalweg.folder / "script").write_text(thalweg.run("--completion", "zsh").stdout)
    drive = 'compdef() {}; _arguments() { print -rl -- "$@" }; source ./script\n'
    drive += "words=(thalweg $1 -); CURRENT=3; _thalweg"
    for command in commands(thalweg):
        words = run(thalweg, "zsh", "-fc", drive, "zsh", command)
        assert set(re.findall(r"^\*?(--[\w-]+)=?\[", words, re.MULTILINE)) == options(thalweg, command)


def test_an_unknown_shell_is_refused(thalweg):
    done = thalweg.run("--completion", "csh")
    assert (done.returncode, done.stdout) == (2, "")
    assert "bash, zsh or fish" in done.stderr
