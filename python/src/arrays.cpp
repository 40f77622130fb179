#include "arrays.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <string_view>

#include <thalweg/base/error.hpp>
#include <thalweg/base/wording.hpp>

namespace thalweg::python {
namespace {

// The memory of an array, row-major by default. A call is quicker with this than with nb::ndarray, which
// allocates.
class Buffer {
 public:
  explicit Buffer(nb::handle array, int layout = PyBUF_C_CONTIGUOUS)
      : held_(PyObject_GetBuffer(array.ptr(), &view_, layout | PyBUF_FORMAT) == 0) {
    if (!held_) PyErr_Clear();
  }
  ~Buffer() {
    if (held_) PyBuffer_Release(&view_);
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  bool holds_doubles() const { return held_ && std::string_view(view_.format) == "d"; }
  /// In whatever way the format spells the machine's own byte order.
  bool holds(char type, int axes) const {
    return held_ && view_.ndim == axes && std::string_view(view_.format).ends_with(type);
  }
  template <class T>
  MatrixView<const T> matrix() const {
    const auto count = [](Py_ssize_t value) { return static_cast<std::size_t>(value); };
    return {static_cast<const T*>(view_.buf), count(view_.shape[0]), count(view_.shape[1]),
            count(view_.strides[0]) / sizeof(T), count(view_.strides[1]) / sizeof(T)};
  }
  void* data() const { return view_.buf; }
  std::size_t size() const { return static_cast<std::size_t>(view_.len / view_.itemsize); }

 private:
  Py_buffer view_{};
  bool held_;
};

template <class T>
void allocate(NewArray<T>& array, nb::handle shape) {
  // Never released, as the interpreter is gone by the time that statics are destroyed.
  static nb::handle empty;
  if (!empty) empty = nb::object(nb::module_::import_("numpy").attr("empty")).release();
  array.object = std::is_same_v<T, double> ? empty(shape) : empty(shape, "float32");
  const Buffer buffer(array.object);
  array.values = {static_cast<T*>(buffer.data()), buffer.size()};
}

template <class T>
nb::object filled(NewArray<T> array, std::span<const T> values) {
  std::ranges::copy(values, array.values.begin());
  return std::move(array.object);
}

template <class T>
std::span<const T> part(nb::handle sparse, const char* name) {
  return span_of(nb::cast<Array<T>>(sparse.attr(name), false));
}

bool copy_doubles(nb::handle array, Span out, const char* source) {
  const Buffer buffer(array);
  if (!buffer.holds_doubles()) return false;
  if (buffer.size() != out.size()) {
    throw Error(fmt::format("{} must return {}, but it returned {}.", source, counted(out.size(), "number"),
                            counted(buffer.size(), "number")));
  }
  if (!out.empty()) std::memcpy(out.data(), buffer.data(), out.size_bytes());
  return true;
}

}  // namespace

ConstSpan doubles_in(nb::handle vector) {
  const Buffer buffer(vector);
  if (!buffer.holds('d', 1)) throw nb::type_error("A vector must hold contiguous float64.");
  return {static_cast<const double*>(buffer.data()), buffer.size()};
}

AnyMatrix matrix_of(nb::handle matrix) {
  if (nb::isinstance<nb::tuple>(matrix)) {
    const nb::object shape = matrix.attr("shape");
    return SparseView{nb::cast<std::size_t>(shape[0]), nb::cast<std::size_t>(shape[1]),
                      part<std::int64_t>(matrix, "starts"), part<std::int32_t>(matrix, "indices"),
                      part<double>(matrix, "values")};
  }
  const Buffer buffer(matrix, PyBUF_STRIDES);
  if (buffer.holds('d', 2)) return buffer.matrix<double>();
  if (buffer.holds('f', 2)) return buffer.matrix<float>();
  throw nb::type_error("A matrix must hold float32 or float64.");
}

template <class T>
NewArray<T>::NewArray(std::size_t size) {
  allocate(*this, nb::int_(size));
}

template <class T>
NewArray<T>::NewArray(std::size_t rows, std::size_t columns) {
  allocate(*this, nb::make_tuple(rows, columns));
}

template struct NewArray<double>;
template struct NewArray<float>;

nb::object to_array(ConstSpan values) { return filled(NewArray<double>(values.size()), values); }

nb::object to_array(std::span<const float> values) { return filled(NewArray<float>(values.size()), values); }

nb::object to_array(const Matrix& matrix) {
  return filled(NewArray<double>(matrix.rows(), matrix.columns()), matrix.values());
}

void read_numbers(nb::handle returned, Span out, const char* source) {
  if (out.size() == 1 && PyFloat_Check(returned.ptr())) {
    out[0] = PyFloat_AsDouble(returned.ptr());
  } else if (!copy_doubles(returned, out, source)) {
    const nb::object convert = nb::module_::import_("thalweg._arrays").attr("as_returned");
    copy_doubles(convert(returned, source), out, source);
  }
}

}  // namespace thalweg::python
