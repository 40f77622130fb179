#pragma once
#include <thalweg/descent/options.hpp>

#include "bindings.hpp"

namespace thalweg::python {

/// Options from the keys of `thalweg.Options`, and `lower`, `upper` and `on_step`. A value of None leaves the
/// default, and any other key is refused. They borrow the dictionary.
///
/// `on_step(step, point, loss, validation_loss)` may raise StopIteration to end the run. Ctrl-C throws its
/// KeyboardInterrupt through the run.
Options options_from(const nb::dict& given);

/// Does the work without the interpreter lock. Whatever calls Python from there takes the lock again.
template <class Work>
auto unlocked(const Work& work) {
  const nb::gil_scoped_release release;
  return work();
}

}  // namespace thalweg::python
