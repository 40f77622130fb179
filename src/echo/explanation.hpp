#pragma once
#include <thalweg/echo/canceller.hpp>

#include "echo/logbook.hpp"

namespace thalweg::echo {

/// Completes a report that a filter has described: the reductions, the delay, the trouble and the message.
void explain(EchoReport& report, const Logbook& logbook, const Layout& layout, EchoMethod method);

}  // namespace thalweg::echo
