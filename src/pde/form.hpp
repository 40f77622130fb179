#pragma once
#include <array>
#include <optional>
#include <vector>

#include <thalweg/formula/batch_evaluator.hpp>

#include "pde/block.hpp"
#include "pde/statements.hpp"

// The form base + envelope * network, which meets conditions on values whatever the network does (Lagaris,
// Likas and Fotiadis, 1998). The base is the transfinite blend of the faces (Gordon and Hall, 1973).
namespace thalweg::pde {

/// An unknown's value on one face.
struct Face {
  std::size_t unknown = 0;
  std::size_t axis = 0;
  bool high = false;
  Formula value;
  Statement source;
};

/// Takes out of `constraints` those that can be built in: smooth values on a whole face, which agree with the
/// other faces where they meet, and repeat along each periodic coordinate. Derivatives are held to that up to
/// `most_order`.
std::vector<Face> take_faces(const Problem& problem, std::vector<Constraint>& constraints, int most_order);

/// A periodic coordinate enters the network as a cosine and a sine, and any other scaled to [-1, 1].
std::size_t input_count(const Problem& problem);
Vector inputs_at(const Problem& problem, const Point& point);

/// Works out what a block needs besides the network. It has scratch space, so each thread needs its own.
class Form {
 public:
  /// Borrows all three.
  Form(const Problem& problem, const std::vector<Face>& faces, const JetBasis& basis);

  /// Fills in the inputs, the base and the envelope from the block's coordinates.
  void prepare(Block& block);

 private:
  /// One term of the blend: a face's value, taken on all of `faces`, and carried inwards from them.
  struct Patch {
    std::array<const Face*, most_coordinates> faces{};  ///< At most one for each axis.
    std::size_t source = 0;                             ///< The face whose formula it uses.
    double sign = -1;
  };

  bool has_face(std::size_t unknown, std::size_t axis, bool high) const;
  void fill_inputs(Block& block) const;
  void fill_envelope(Block& block, std::size_t unknown) const;
  void add_patch(Block& block, const Patch& patch, std::size_t channel);

  const Problem* problem_;
  const std::vector<Face>* faces_;
  const JetBasis* basis_;
  Vector constants_;
  std::vector<Patch> patches_;
  std::vector<BatchEvaluator> derivatives_;  ///< For each face, for each channel.
};

}  // namespace thalweg::pde
