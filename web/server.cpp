#include "server.hpp"

#include <fmt/core.h>
#include <httplib.h>

#include <mutex>

#include <thalweg/base/error.hpp>

namespace thalweg::web {
namespace {

constexpr const char* loopback = "127.0.0.1";
// The library compresses exactly "application/json", which would take longer than the answer itself.
constexpr const char* json_type = "application/json; charset=utf-8";
constexpr std::size_t most_request_bytes = 1 << 17;

// A page elsewhere can make a browser call this server, directly or through a name that it points here.
// The port is not compared, so that a tunnel may forward another one.
bool is_from_own_page(const httplib::Request& request) {
  const std::string host = request.get_header_value("Host");
  const std::string name = host.substr(0, host.rfind(':'));
  if (name != loopback && name != "localhost") return false;
  return !request.has_header("Origin") || request.get_header_value("Origin") == "http://" + host;
}

// The HTTP status with which to refuse a request before its body is read, or 0.
int refusal_of(const httplib::Request& request) {
  if (!is_from_own_page(request)) return 403;
  if (request.has_header("Range")) return 416;
  if (request.method == "GET" || request.method == "HEAD") return 0;
  if (request.method != "POST") return 405;
  // The library caps only a body of stated length, and only before it is inflated.
  if (!request.has_header("Content-Length") || request.has_header("Transfer-Encoding")) return 411;
  if (request.has_header("Content-Encoding")) return 415;
  return request.get_header_value("Content-Type").starts_with("application/json") ? 0 : 415;
}

void configure(httplib::Server& server) {
  server.set_tcp_nodelay(true);
  server.set_payload_max_length(most_request_bytes);
  // The unread body of a refused request must never be taken for the next request.
  server.set_keep_alive_max_count(1);
  // The default, SO_REUSEPORT, would let a second server share the port.
  server.set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server.set_default_headers({{"Content-Security-Policy", "frame-ancestors 'none'"},
                              {"X-Content-Type-Options", "nosniff"},
                              {"Cache-Control", "no-store"}});
  server.set_pre_routing_handler([](const httplib::Request& request, httplib::Response& response) {
    const int status = refusal_of(request);
    if (status == 0) return httplib::Server::HandlerResponse::Unhandled;
    response.status = status;
    return httplib::Server::HandlerResponse::Handled;
  });
}

}  // namespace

void serve(Explorer& explorer, int port, const std::function<void(const std::string& address)>& on_ready) {
  httplib::Server server;
  configure(server);
  server.Get("/", [page = explorer.page()](const httplib::Request&, httplib::Response& response) {
    response.set_content(page, "text/html; charset=utf-8");
  });
  std::mutex one_at_a_time;
  server.Post("/(survey|ground|dial|trail)",
              [&](const httplib::Request& request, httplib::Response& response) {
                const std::scoped_lock lock(one_at_a_time);
                const Explorer::Answer answer = explorer.answer(request.matches[1].str(), request.body);
                response.status = answer.refused ? 400 : 200;
                response.set_content(answer.json, json_type);
              });

  const int bound = port == 0                             ? server.bind_to_any_port(loopback)
                    : server.bind_to_port(loopback, port) ? port
                                                          : -1;
  if (bound < 0) {
    throw Error(fmt::format(
        "Cannot listen on port {}: it is in use or reserved. Leave out the port to take a free one.", port));
  }
  on_ready(fmt::format("http://{}:{}/", loopback, bound));
  server.listen_after_bind();
}

}  // namespace thalweg::web
