// fit_glm behind a C function, so that bench_glm.py gives it the very arrays that the peers get.
#include <algorithm>
#include <cstdint>
#include <cstdio>

#include <thalweg/base/error.hpp>
#include <thalweg/models/glm.hpp>

using namespace thalweg;

struct Request {
  const void* values;
  const std::int64_t* starts;  // Null for a dense design.
  const std::int32_t* indices;
  const double* targets;
  std::size_t rows, columns, row_stride, column_stride, value_bytes;
  std::size_t family, classes, threads;
  double l1, l2;
};

namespace {

DesignView design_of(const Request& request) {
  const auto dense = [&]<class T>(const T* values) {
    return MatrixView<const T>{values, request.rows, request.columns, request.row_stride,
                               request.column_stride};
  };
  if (request.value_bytes == sizeof(float)) return dense(static_cast<const float*>(request.values));
  const auto* values = static_cast<const double*>(request.values);
  if (request.starts == nullptr) return dense(values);
  const auto entries = static_cast<std::size_t>(request.starts[request.rows]);
  return SparseView{request.rows,
                    request.columns,
                    {request.starts, request.rows + 1},
                    {request.indices, entries},
                    {values, entries}};
}

}  // namespace

/// Writes "OUTCOME PASSES SECONDS MESSAGE" into `report`.
extern "C" void fit(const Request* request, double* coefficients, char* report, std::size_t report_size) {
  const GlmOptions options{.descent = {.threads = request->threads},
                           .form = {static_cast<Family>(request->family), request->classes},
                           .l2 = request->l2,
                           .l1 = request->l1};
  try {
    const GlmFit fit = fit_glm({design_of(*request), {request->targets, request->rows}}, options);
    std::ranges::copy(fit.parameters, coefficients);
    std::snprintf(report, report_size, "%s %zu %g %s", std::string(name_of(fit.outcome)).c_str(),
                  fit.evaluations, fit.seconds, fit.message.c_str());
  } catch (const Error& error) {
    std::snprintf(report, report_size, "error 0 0 %s", error.what());
  }
}
