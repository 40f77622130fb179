#include "options.hpp"

#include <fmt/core.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <memory>
#include <thread>

#include <thalweg/base/error.hpp>
#include <thalweg/base/stopwatch.hpp>
#include <thalweg/base/wording.hpp>

#include "arrays.hpp"

namespace thalweg::python {
namespace {

// Asks Python for signals. Taking the lock can mean waiting for another thread, so it asks seldom.
class SignalWatch {
 public:
  void poll() {
    constexpr double seconds_between = 0.05;
    if (std::this_thread::get_id() != caller_ || since_last_.seconds() < seconds_between) return;
    const nb::gil_scoped_acquire lock;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    since_last_ = {};
  }

 private:
  std::thread::id caller_ = std::this_thread::get_id();
  Stopwatch since_last_;
};

void report_steps_to(nb::handle callback, Options& options) {
  const auto stop = std::make_shared<bool>(false);
  options.on_step = [callback, stop](const Progress& progress) {
    const nb::gil_scoped_acquire lock;
    const nb::object held_out = progress.validation_loss ? nb::cast(*progress.validation_loss) : nb::none();
    try {
      callback(progress.step, to_array(progress.point), progress.loss, held_out);
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_StopIteration)) throw;
      *stop = true;
    }
  };
  options.interrupted = [stop, signalled = options.interrupted] { return *stop || signalled(); };
}

struct Given {
  const std::string& name;
  nb::handle value;

  template <class T>
  T as(const char* kind) const {
    T converted{};
    if (nb::try_cast(value, converted)) return converted;
    throw Error(fmt::format("{} must be {}, but it is {}.", name, kind, nb::repr(value).c_str()));
  }
  double number() const { return as<double>("a number"); }
  std::string word() const { return as<std::string>("a string"); }
  Vector numbers() const { return vector_of(as<Array<double>>("an array")); }
  // 1e4 is a common way to write a count.
  std::size_t count() const {
    const bool whole = PyFloat_Check(value.ptr()) && nb::cast<bool>(value.attr("is_integer")());
    const nb::object integer = whole ? nb::int_(value) : nb::borrow(value);
    return Given{name, integer}.as<std::size_t>("a whole number that is not negative");
  }
};

struct Setting {
  std::string_view name;
  void (*apply)(Given given, Options& options);
};

constexpr Setting settings[] = {
    {"method", [](Given given, Options& to) { to.method = given.word(); }},
    {"rate", [](Given given, Options& to) { to.rate = given.number(); }},
    {"momentum", [](Given given, Options& to) { to.momentum = given.number(); }},
    {"weight_decay", [](Given given, Options& to) { to.weight_decay = given.number(); }},
    {"schedule", [](Given given, Options& to) { to.schedule = schedule_named(given.word()); }},
    {"steps", [](Given given, Options& to) { to.stop.steps = given.count(); }},
    {"gradient_tolerance", [](Given given, Options& to) { to.stop.gradient_tolerance = given.number(); }},
    {"loss_tolerance", [](Given given, Options& to) { to.stop.loss_tolerance = given.number(); }},
    {"seconds", [](Given given, Options& to) { to.stop.seconds = given.number(); }},
    {"names", [](Given given, Options& to) { to.names = given.as<std::vector<std::string>>("strings"); }},
    {"record_path", [](Given given, Options& to) { to.record_path = bool(nb::bool_(given.value)); }},
    {"threads", [](Given given, Options& to) { to.threads = given.count(); }},
    {"seed", [](Given given, Options& to) { to.seed = given.count(); }},
    {"lower", [](Given given, Options& to) { to.bounds.lower = given.numbers(); }},
    {"upper", [](Given given, Options& to) { to.bounds.upper = given.numbers(); }},
    {"on_step", [](Given given, Options& to) { report_steps_to(given.value, to); }},
};

const Setting& setting_named(const std::string& name) {
  for (const Setting& setting : settings) {
    if (setting.name == name) return setting;
  }
  std::vector<std::string> known;
  for (const Setting& setting : settings) known.emplace_back(setting.name);
  throw nb::type_error(fmt::format("There is no option '{}'.{}", name, suggestion(name, known)).c_str());
}

}  // namespace

Options options_from(const nb::dict& given) {
  Options options;
  options.interrupted = [watch = SignalWatch()]() mutable {
    watch.poll();
    return false;
  };
  for (const auto [key, value] : given) {
    const auto name = nb::cast<std::string>(key);
    const Setting& setting = setting_named(name);
    if (!value.is_none()) setting.apply({name, value}, options);
  }
  return options;
}

}  // namespace thalweg::python
