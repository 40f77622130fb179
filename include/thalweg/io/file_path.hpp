#pragma once
#include <optional>
#include <string>

// What a path stands for, however it is spelt.
namespace thalweg {

/// The absolute path with its links followed, whether or not a file is there yet.
std::string destination_of(const std::string& path);

/// The descriptor of this process that the path names, as /dev/stdout and /dev/fd/3 do.
std::optional<int> descriptor_named(const std::string& path);

/// Whether writing to one would change what the other holds. Terminals, sockets and /dev/null hold nothing.
bool same_file(const std::string& first, const std::string& second);

}  // namespace thalweg
