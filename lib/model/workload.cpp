#include "model/workload.h"

#include "model/decode.h"
#include "model/json.h"

namespace podstall::model {

bool IsOfDeployment(const Workload& workload) {
  const auto* owner = workload.kind == Kind::kReplicaSet ? workload.meta.Controller() : nullptr;
  return owner != nullptr && owner->kind == "Deployment";
}

// A template has the fields of a Pod.
PodSpec TemplateSpecOf(const Workload& workload) {
  const auto& encoded = workload.encoded_template;
  if (!IsOfDeployment(workload) || encoded.bytes.empty()) return workload.template_spec;
  if (!encoded.IsJson()) return FromProtobuf<Pod>(encoded.bytes).spec;
  JsonParser parser;
  return std::get<Pod>(FromJson(Kind::kPod, parser.Parse(encoded.bytes).value_or(Json()))).spec;
}

}  // namespace podstall::model
