#include "base/harmless.h"

#include <catch2/catch.hpp>

namespace podstall {
namespace {

using Words = std::vector<std::string>;

TEST_CASE("a value of a harmless shape is shown") {
  const auto [name, value] = GENERATE(table<std::string, std::string>({
      {"WORKERS", "16"},
      {"MAX_BYTES", "10485760"},
      {"HEAP", "512Mi"},
      {"TIMEOUT", "1m30s"},
      {"RATIO", "0.25"},
      {"VERSION", "v1.4.3"},
      {"MODE", "standby"},
      {"LEVEL", "DEBUG"},
      {"REGION", "us-east-1"},
      {"CACHE", "redis:6379"},
      {"DB", "shop.c9akciq32.eu-west-1.rds.amazonaws.com"},
      {"DB_HOST", "orders-db-primary-rw"},
      {"BROKERS", "kafka-0.kafka:9092,10.0.0.7:9092"},
      {"RUNNER", "registry.example:5000/ci/runner:3b9e549"},
      {"CONFIG", "/etc/shop/app.yaml"},
      {"API", "http://api.shop.svc:8080/v2/orders"},
      {"JAVA_OPTS", "-Xms512m -Xmx2g -XX:+UseG1GC -XX:MaxRAMPercentage=75.0"},
      {"NODE_OPTIONS", "--max-old-space-size=4096"},
      {"TZ", "America/New_York"},
      {"LANG", "en_US.UTF-8"},
      {"ALLOWED", "10.0.0.0/8,192.168.0.0/16"},
      {"SCHEDULE", "*/5 * * * MON"},
      {"S3_BUCKET", "acme-prod-uploads-eu-west-1"},
      {"ROLE", "arn:aws:iam::123456789012:role/shop"},
      {"PATH", "/usr/local/bin:/usr/bin"},
      {"RUST_LOG", "info,hyper=debug"},
      {"DRIVER", "org.postgresql.Driver"},
      {"URLS", "http://+:8080"},
      {"DB_PASSWORD_FILE", "/run/db/password"},
      {"DB_PASSWORD", "$(FROM_SECRET)"},
  }));
  const auto shown = HarmlessValue(name, value);
  CHECK(shown.text == value);
  CHECK(shown.hidden.empty());
}

TEST_CASE("any other value is left out, whatever its name") {
  const auto [name, value, shown] = GENERATE(table<std::string, std::string, std::string>({
      {"STRIPE_SK", "letmein", "***"},
      {"API_KEY_2", "letmein", "***"},
      {"DB_PASS_RO", "letmein", "***"},
      {"ROOTPW", "letmein", "***"},
      {"WIFI_PSK", "letmein", "***"},
      {"JAVA_OPTS", "-Xmx2g -Ddb.password=letmein Xk29fPq81Zr", "-Xmx2g -Ddb.password=***"},
      {"X", "user=app,password=letmein", "***"},
      {"CARD_PIN", "1234", "***"},
      {"X", "hunter2", "***"},
      {"X", "sk_live_abcdefghijkl", "***"},
      {"X", "correct horse", "***"},
      {"X", "correct-horse-battery", "***"},
      {"X", "4111111111111111", "***"},
      {"X", "admin:letmein", "***"},
      {"X", "/9j/4AAQSkZJRgABAQ", "***"},
      {"X", "eyJhbGciOi.eyJzdWIiOi.abc", "***"},
      {"X", "-----BEGIN PRIVATE KEY-----\nMIIE\n-----END PRIVATE KEY-----", "***"},
      {"X", R"({"user": "app", "x": "letmein"})", "***"},
      {"DB_HOST", "3f9a8b7c6d5e4f30", "***"},
      {"NOTIFY", "https://hooks.slack.com/services/T01/B02/abc", "https://hooks.slack.com/services/***"},
      {"X", "https://api.example/v1?k=letmein", "https://api.example/v1?***"},
      {"X", "smtp://me@corp.example:letmein@mail", "smtp://***@mail"},
      {"X", "postgres://app:12/letmein@db/shop", "postgres://app:***@db/shop"},
      {"X", "redis://:let me@in@cache:6379/0", "redis://:***@cache:6379/0"},
      {"X", "jdbc:sqlserver://db:1433;password=letmein", "jdbc:sqlserver://db:1433;***"},
  }));
  CHECK(HarmlessValue(name, value).text == shown);
}

TEST_CASE("a command line keeps its programs, its flags and their harmless values") {
  const auto [words, shown] = GENERATE(table<Words, std::string>({
      {{"serve", "--port", "80", "--mode=fast", "-Xmx512m"}, "serve --port 80 --mode=fast -Xmx512m"},
      {{"python3", "manage.py", "migrate", "--db", "db:5432"}, "python3 manage.py migrate --db db:5432"},
      {{"sh", "-c", "until nc -z db 5432; do sleep 2; done"}, "sh -c until nc -z db 5432; do sleep 2; done"},
      {{"psql", "-h", "db", "-p", "5432"}, "psql -h db -p 5432"},
      {{"tool", "-p", "letmein"}, "tool -p ***"},
      {{"tool", "-p", "12345"}, "tool -p ***"},
      {{"tool", "-k", "letmein"}, "tool -k ***"},
      {{"mysql", "-pletmein"}, "mysql -p***"},
      {{"tool", "--password", "let me in", "--token=let me in"}, "tool --password *** --token=***"},
      {{"tool", "--x", "Xk29fPq81Zr", "c2VjcmV0cw=="}, "tool --x ***"},
      {{"rabbitmqctl", "add_user", "bob", "letmein"}, "rabbitmqctl add_user ***"},
      {{"redis-cli", "auth", "letmein"}, "redis-cli auth ***"},
      {{"sh", "-c", "echo letmein | login --password 'let me in'"}, "sh -c echo *** | login --password ***"},
      {{"sh", "-c", "PGPASSWORD=letmein psql \\\n  --user app\nexit 1"},
       "sh -c PGPASSWORD=*** psql --user app; exit 1"},
      {{"sh", "-c", "cat <<END\nletmein\nEND"}, "sh -c cat <<***"},
  }));
  CHECK(HarmlessCommand(words).text == shown);
}

TEST_CASE("a probe's path loses its query, and any folder that is no word") {
  CHECK(HarmlessPath("/actuator/health/readiness").text == "/actuator/health/readiness");
  CHECK(HarmlessPath("/-/ready/").text == "/-/ready/");
  CHECK(HarmlessPath("/healthz?token=letmein").text == "/healthz?***");
  CHECK(HarmlessPath("/ping/3f9a8b7c6d5e/now").text == "/ping/***");
}

}  // namespace
}  // namespace podstall
