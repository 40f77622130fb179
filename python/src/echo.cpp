#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <mutex>

#include <thalweg/echo/canceller.hpp>

#include "arrays.hpp"
#include "options.hpp"
#include "results.hpp"

namespace thalweg::python {
namespace {

nb::dict fields_of(const EchoReport& report) {
  nb::dict fields;
  fields["message"] = to_str(report.message);
  fields["trouble"] =
      report.trouble == EchoTrouble::none ? nb::none() : nb::object(to_str(name_of(report.trouble)));
  fields["echo_reduction_db"] = report.echo_reduction_db;
  fields["filter_reduction_db"] = report.filter_reduction_db;
  fields["delay_ms"] = or_none(report.delay_ms);
  fields["drift_ppm"] = or_none(report.drift_ppm);
  fields["rate"] = or_none(report.rate);
  fields["rate_limit"] = or_none(report.rate_limit);
  fields["bad_samples"] = report.bad_samples;
  fields["clipped_share"] = report.clipped_share;
  fields["path"] = to_array(report.path);
  fields["path_start_ms"] = report.path_start_ms;
  fields["seconds_each"] = report.levels.seconds_each;
  fields["far_power"] = to_array(report.levels.far);
  fields["mic_power"] = to_array(report.levels.mic);
  fields["out_power"] = to_array(report.levels.out);
  return fields;
}

// It works without the interpreter lock, so it needs a lock of its own.
class SharedCanceller {
 public:
  SharedCanceller(double sample_rate, std::size_t channels, const std::string& method,
                  std::optional<double> tail_ms, bool suppress, std::optional<double> rate)
      : canceller_(sample_rate, channels,
                   {echo_method_named(method), tail_ms.value_or(EchoOptions{}.tail_ms), suppress, rate}) {}

  nb::object process(const Array<float>& far, const Array<float>& mic) {
    const NewArray<float> out(mic.size());
    unlocked([&] {
      const std::scoped_lock lock(in_use_);
      canceller_.process(span_of(far), span_of(mic), out.values);
    });
    return out.object;
  }

  nb::dict report(std::size_t channel) {
    return fields_of(unlocked([&] {
      const std::scoped_lock lock(in_use_);
      return canceller_.report(channel);
    }));
  }

  std::size_t latency() const { return canceller_.latency(); }

 private:
  EchoCanceller canceller_;
  std::mutex in_use_;
};

}  // namespace

void bind_echo(nb::module_& module) {
  nb::class_<SharedCanceller>(module, "Canceller")
      .def(nb::init<double, std::size_t, const std::string&, std::optional<double>, bool,
                    std::optional<double>>(),
           nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none())
      .def("process", &SharedCanceller::process)
      .def("report", &SharedCanceller::report)
      .def("latency", &SharedCanceller::latency);
}

}  // namespace thalweg::python
