#pragma once
#include <functional>
#include <string>

#include "explorer.hpp"

namespace thalweg::web {

/// Serves the explorer on 127.0.0.1 until the process ends. Port 0 takes any free one. `on_ready` gets the
/// address once connections are accepted. Throws an Error if the port cannot be had.
void serve(Explorer& explorer, int port, const std::function<void(const std::string& address)>& on_ready);

}  // namespace thalweg::web
