#include "model/kinds.h"

namespace podstall::model {

std::optional<Kind> ParseKind(std::string_view name) {
  const auto* info = std::ranges::find(kKinds, name, &KindInfo::name);
  return info == kKinds.end() ? std::nullopt : std::optional(info->kind);
}

std::optional<Kind> ParseWorkloadKind(std::string_view name) {
  const auto kind = ParseKind(name);
  return kind && IsWorkload(*kind) ? kind : std::nullopt;
}

Object BlankObject(Kind kind) {
  if (IsWorkload(kind)) return Workload{.kind = kind};
  static constexpr auto kMakers = []<class... All>(std::variant<All...>*) {
    return std::array{+[] { return Object(std::in_place_type<All>); }...};
  }(static_cast<Object*>(nullptr));
  return kMakers.at(Info(kind).record)();
}

Kind KindOf(const Object& object) {
  if (const auto* workload = std::get_if<Workload>(&object)) return workload->kind;
  return std::ranges::find(kKinds, object.index(), &KindInfo::record)->kind;
}

Meta& MetaOf(Object& object) {
  return std::visit([](auto& record) -> Meta& { return record.meta; }, object);
}

const Meta& MetaOf(const Object& object) {
  return std::visit([](const auto& record) -> const Meta& { return record.meta; }, object);
}

}  // namespace podstall::model
