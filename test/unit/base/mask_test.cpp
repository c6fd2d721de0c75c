#include "base/mask.h"

#include <catch2/catch.hpp>

namespace podstall {
namespace {

TEST_CASE("passwords are masked wherever they usually stand") {
  const auto [text, masked] = GENERATE(table<std::string, std::string>({
      {"dial postgres://app:hunter2@db:5432/shop failed", "dial postgres://app:***@db:5432/shop failed"},
      {"redis://:hunter2@cache", "redis://:***@cache"},
      {"amqp://app:p@ss/w#rd'@mq/vhost", "amqp://app:***@mq/vhost"},
      {"https://3f9a8b7c6d5e4f30@sentry.example/4", "https://***@sentry.example/4"},
      {"https://hunter@sentry/1 ssh://git@host", "https://***@sentry/1 ssh://git@host"},
      {"app:hunter2@tcp(db:3306)/shop", "app:***@tcp(db:3306)/shop"},
      {"DSN=app:hunter2@db:5432/shop", "DSN=app:***@db:5432/shop"},
      {"jdbc:oracle:thin:app/hunter2@db:1521:shop", "jdbc:oracle:thin:app/***@db:1521:shop"},
      {"host=db password=hunter2 user=app", "host=db password=*** user=app"},
      {"host=db password='two words' user=app", "host=db password='***' user=app"},
      {"Server=db;Pwd=hunter2;Uid=app", "Server=db;Pwd=***;Uid=app"},
      {"jdbc:mysql://db/shop?user=app&password=hunter2&ssl=1",
       "jdbc:mysql://db/shop?user=app&password=***&ssl=1"},
      {"PGPASSWORD=hunter2 psql -h db", "PGPASSWORD=*** psql -h db"},
      {R"(AUTH_OPTS="-Ddb.password=hunter2 -Xmx1g")", R"(AUTH_OPTS="-Ddb.password=*** -Xmx1g")"},
      {"serve --api-key abc123 --port 80", "serve --api-key *** --port 80"},
      {R"({"user":"app","clientSecret": "a \" b"})", R"({"user":"app","clientSecret": "***"})"},
      {R"(msg="{\"password\":\"hunter2\"}")", R"(msg="{\"password\":\"***\"}")"},
      {"  DB_PASSWORD: hunter2", "  DB_PASSWORD: ***"},
      {"Authorization: Bearer abc.def", "Authorization: Bearer ***"},
      {"mysqladmin ping -h db -phunter2", "mysqladmin ping -h db -p***"},
      {"redis-cli -h cache -a hunter2 ping", "redis-cli -h cache -a *** ping"},
      {"curl -s -u app:hunter2 http://api", "curl -s -u app:*** http://api"},
      {"smtp://me@corp.example:hunter2@mail", "smtp://me@corp.example:***@mail"},
      {"postgres://app:12/hunter2@db", "postgres://app:***@db"},
      {"POST https://hooks.slack.com/services/T01/B02/abc failed",
       "POST https://hooks.slack.com/services/*** failed"},
      {"STRIPE_SK=abc API_KEY_2=def DB_PASS_RO=ghi", "STRIPE_SK=*** API_KEY_2=*** DB_PASS_RO=***"},
      {"bad key sk_live_abcdefghijkl", "bad key ***"},
      {"-----BEGIN PRIVATE KEY-----\\nMIIE\\n-----END PRIVATE KEY-----",
       "-----BEGIN PRIVATE KEY-----***-----END PRIVATE KEY-----"},
      {"\xff postgres://a:\xfe\xfd@db", "\xff postgres://a:***@db"},
  }));
  CHECK(Masked(text) == masked);
  CHECK(Masked(masked) == masked);
}

TEST_CASE("text that only speaks of secrets stays whole") {
  const std::string text = GENERATE(
      R"(secret "db-credential" not found)", "couldn't find key password in Secret shop/db",
      "references non-existent secret key: password", "failed to fetch anonymous token: EOF",
      "failed to authorize: failed to fetch oauth token: unexpected status: 401 Unauthorized",
      "no basic auth credentials", "Access denied for user 'app'@'10.0.0.1' (using password: YES)",
      "sh: DB_PASSWORD: parameter not set", "PGPASSWORD=$DB_PASSWORD psql",
      "postgres://app:$(DB_PASSWORD)@db", "registry.example:5000/shop/api:1.4@sha256:0123abcd",
      "api:1.4@sha256:012345ab", "api:1.4@sha256:01234", "https://registry.example:5000/v2/api@sha256:0123",
      "ssh://git@host/repo", "--password-file /run/db", "mysql -h db -P3306", "topologyKey=zone",
      "--tls-key-file=/tls/tls.key", "no-secrets: 'validation error: mount them'",
      "Get http://10.0.0.7:81/?to=a@b", "taint dedicated=gpu:NoSchedule");
  CHECK(Masked(text) == text);
}

TEST_CASE("a name says whether its value is a secret") {
  for (const auto* name : {"DB_PASSWORD", "dbPass", "--api-key", "AWS_SECRET_ACCESS_KEY", "GITHUB_TOKEN",
                           "X-Api-Key", "Authorization", "ENCRYPTION_KEY", "MYSQL_PWD"}) {
    INFO(name);
    CHECK(LooksSecret(name));
  }
  for (const auto* name :
       {"DB_HOST", "DB_PASSWORD_FILE", "secretName", "TOKEN_URL", "BYPASS", "MAX_TOKENS", "key"}) {
    INFO(name);
    CHECK_FALSE(LooksSecret(name));
  }
}

TEST_CASE("a value that nests without end is masked, and not read again for each level") {
  std::string text;
  for (int level = 0; level < 3000; ++level) text += "key_file=";
  CHECK(Masked(text + " ok") == "key_file=key_file=key_file=key_file=key_file=*** ok");
  CHECK(Masked("key_file=key_file=/run/key") == "key_file=key_file=/run/key");
}

TEST_CASE("a container's output shows no key, whole or in part") {
  CHECK(MaskedOutput("key:\n-----BEGIN RSA PRIVATE KEY-----\nMIIE\nAB==\n-----END RSA PRIVATE KEY-----\nbad",
                     {}) == "key:\n-----BEGIN RSA PRIVATE KEY-----***-----END RSA PRIVATE KEY-----\nbad");
  CHECK(MaskedOutput("MIIE\nAB==\n-----END PRIVATE KEY-----\nbad", {}) ==
        "***-----END PRIVATE KEY-----\nbad");
  CHECK(MaskedOutput("-----BEGIN EC PRIVATE KEY-----\nMIIE", {}) == "-----BEGIN EC PRIVATE KEY-----***");
  CHECK(MaskedOutput("using wJ4lrXUtn7FeMI9K7mDeNGbPx2 now", {}) == "using *** now");
  const std::string trace =
      "at Http11InputBufferSocketWrapper.fill in web-6dcdf5595-5s2dq, commit 3b9e549a39ff8ad71c8a416230e34";
  CHECK(MaskedOutput(trace, {}) == trace);
}

TEST_CASE("a known password is masked without any sign") {
  const auto known = SecretsIn("postgres://app:hunter2@db password=db");
  CHECK(known == std::vector<std::string>{"hunter2", "db"});
  CHECK(MaskedOutput("db refuses hunter2 and hunter2", known) == "db refuses *** and ***");
  CHECK(MaskedOutput("postgres in /var/lib/postgresql", std::vector<std::string>{"postgres"}) ==
        "*** in /var/lib/postgresql");
}

}  // namespace
}  // namespace podstall
