#include "wait/answers.h"

#include <algorithm>

#include "model/json.h"

namespace podstall::wait {
namespace {

// Without a command, a spec that was written this shortly before the wait counts as part of the release.
constexpr Duration kLongestRelease = 15min;
constexpr Duration kClockSkew = 1min;
constexpr Duration kListOperatorsEvery = 5s;

}  // namespace

Answer AnswerIn(const model::Json& object, Change change, WallTime began) {
  MaybeTime spec, status;
  for (const auto& entry : Elements(Member(object, "metadata"), "managedFields")) {
    const auto fields = Member(entry, "fieldsV1");
    const auto time = ParseTime(Text(entry, "time"));
    if (fields.contains("f:spec")) spec = std::max(spec, time);
    if (Member(fields, "f:status").size() > 0) status = std::max(status, time);
  }
  for (const auto& condition : Elements(Member(object, "status"), "conditions"))
    status = std::max(status, ParseTime(Text(condition, "lastTransitionTime")));
  // An update that only removes fields leaves no time.
  if (!spec || (change == Change::kMade && spec < began - kClockSkew)) spec = began;
  if (status >= spec) return Answer::kGiven;
  return change == Change::kNone || spec < began - kLongestRelease ? Answer::kNoneEarlier : Answer::kNone;
}

std::optional<Answer> Answers::To(const model::ObjectRef& resource, Change change,
                                  const std::stop_token& stop) {
  const auto discovery = cluster_.Served(stop);
  const auto* served = discovery->Find(Info(resource.kind).group, Name(resource.kind));
  if (served == nullptr) return std::nullopt;
  const kube::Resource place{served->group, served->version, served->plural, resource.ns};
  model::JsonParser parser;
  const auto object = parser.Parse(cluster_.Send({.path = place.Path(resource.name)}, stop).body);
  if (!object || Text(Member(*object, "metadata"), "uid") != resource.uid) return std::nullopt;
  const auto answer = AnswerIn(*object, change, began_);
  const auto* row = custom::RowOf(resource.kind);
  return answer == Answer::kNone && row != nullptr && IsOperatorDown(*row, stop) ? Answer::kOperatorDown
                                                                                 : answer;
}

bool Answers::IsOperatorDown(const custom::Row& row, const std::stop_token& stop) {
  if (!row.answers || row.deployments.empty()) return false;
  if (listed_at_ < Now() - kListOperatorsEvery) {
    std::vector<model::Workload> listed;
    const auto add = [&](std::optional<model::Object> object) {
      if (object) listed.push_back(std::get<model::Workload>(*std::move(object)));
    };
    if (!cluster_.Read({{model::Kind::kDeployment}}, add, stop)) deployments_ = std::move(listed);
    listed_at_ = Now();
  }
  bool found = false;
  for (const auto& each : deployments_) {
    if (!row.IsOperator(each.meta.ns, each.meta.name)) continue;
    if (each.ready > 0) return false;
    found = true;
  }
  return found;
}

}  // namespace podstall::wait
