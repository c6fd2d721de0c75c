#pragma once

#include "revisions/likelihood.h"

namespace podstall::revisions {

// A Pod template as a hash for each field, in a tenth of its size. It keeps the names of containers and
// variables, and the images, but no other value.
class Digest {
 public:
  Digest() = default;
  // From a PodTemplateSpec in protobuf. It is empty if that is malformed.
  explicit Digest(std::string_view pod_template);

  [[nodiscard]] bool empty() const { return packed_.empty(); }

  // What follows "revision 7" in a sentence on how `newer` differs, such as "changed env DB_HOST". Empty if
  // nothing differs, or if nothing that does fits the finding as well as `needed`.
  [[nodiscard]] std::string Describe(const Digest& newer, const diagnosis::Finding& finding,
                                     Fit needed) const;
  // The same with no finding to fit, and without the images' names.
  [[nodiscard]] std::string FieldNames(const Digest& newer) const;

 private:
  std::string packed_;
};

}  // namespace podstall::revisions
