#include "kube/resource.h"

#include "base/text.h"

namespace podstall::kube {

std::string Resource::Name() const { return group.empty() ? plural : plural + "." + group; }

std::string Resource::Describe() const { return ns.empty() ? Name() : Name() + " in namespace " + ns; }

std::string Resource::Path() const {
  std::string path = group.empty() ? "/api/" + version : "/apis/" + group + "/" + version;
  if (!ns.empty()) path += "/namespaces/" + UrlEscape(ns);
  return path + "/" + plural;
}

std::string Resource::Path(std::string_view name) const { return Path() + "/" + UrlEscape(name); }

std::string Resource::ListPath() const {
  std::string path = Path();
  AddQuery(path, "labelSelector", label_selector);
  AddQuery(path, "fieldSelector", field_selector);
  return path;
}

void AddQuery(std::string& path, std::string_view key, std::string_view value) {
  if (value.empty()) return;
  path += Contains(path, "?") ? '&' : '?';
  path.append(key).append("=").append(UrlEscape(value));
}

}  // namespace podstall::kube
