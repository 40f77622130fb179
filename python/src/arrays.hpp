#pragma once
#include <nanobind/ndarray.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <variant>

#include <thalweg/base/matrix.hpp>

#include "bindings.hpp"

// NumPy's arrays to and from the library's. All of this needs the interpreter lock.
namespace thalweg::python {

/// An argument that is read in place, as from `_arrays.as_vector`.
template <class T>
using Array = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class T>
std::span<const T> span_of(const Array<T>& array) {
  return {array.data(), array.size()};
}

inline Vector vector_of(const Array<double>& array) { return {array.data(), array.data() + array.size()}; }

/// A view of what `_arrays.as_vector` returned, which must outlive it. Quicker than an `Array`.
ConstSpan doubles_in(nb::handle vector);

using AnyMatrix = std::variant<MatrixView<const double>, MatrixView<const float>, SparseView>;

/// A view of what `_arrays.as_matrix` returned, which must outlive it.
AnyMatrix matrix_of(nb::handle matrix);

/// A new array in row-major order, with its memory for the caller to fill.
template <class T>
struct NewArray {
  explicit NewArray(std::size_t size);
  NewArray(std::size_t rows, std::size_t columns);

  nb::object object;
  std::span<T> values;
};

/// Copies that Python owns.
nb::object to_array(ConstSpan values);
nb::object to_array(std::span<const float> values);
nb::object to_array(const Matrix& matrix);

/// Copies what a user's function returned, in row-major order. Throws an Error that names the `source`
/// unless that is `out.size()` real numbers.
void read_numbers(nb::handle returned, Span out, const char* source);

}  // namespace thalweg::python
