"""What the comparison knows of English and of software, as word keys."""

from __future__ import annotations

from mneia_tui.capture.comparison._words import stem, stems

# The wording of a rule, which a restatement may add or leave out.
FILLER = stems(
    "a an the be do we i you our your my it its this that these those there please just really "
    "always must should shall will would need have ever let use going gonna want remember ensure "
    "sure decide decision agree rule now here so also still then strictly absolutely rather : s"
)
PREPOSITIONS = stems("to for in on at of by with as into from via through onto under inside within")
# Glue matters to a restatement, but shows no difference of topic.
GLUE = PREPOSITIONS | stems(
    "and or when if while per up them their they which each every all any only may can get set "
    "keep make go prefer choose pick adopt stick switch move migrate change stay live put allow "
    "permit require run both either than anymore again everywhere anywhere longer try new fine ok "
    "okay acceptable welcome mandatory"
)

NEGATIONS = stems("not no never avoid nobody nothing none neither nor")
# These deny what follows when they open a clause, and what came before when they end one.
REFUSALS = stems(
    "stop drop remove ban forbid prohibit disallow skip abandon deprecate ditch exclude reject "
    "disable omit retire"
)
PASSIVE_REFUSALS = REFUSALS | stems("optional unsupported unnecessary off")
# Of the refusals, those that say no more than "do not".
PLAIN_REFUSALS = stems("ban forbid prohibit disallow")

UNIVERSALS = stems("all every any always everywhere everyone anyone each everything both anywhere")
EXCEPTIONS = stems("except unless excluding")
REASONS = stems("because since")
MOVES = stems("switch move migrate change go port convert upgrade downgrade raise lower bump")
MOVES |= stems("increase reduce decrease rename")
CHOICES = stems("prefer favor favour choose pick use")
# After one of these, a number is a name: "issue 12", "step 3".
LABELS = stems("issue ticket pr bug step phase stage migration rfc adr task item case option #")
# Verbs of adding one more of something, which leaves the others in place.
ADDITIONS = stems("support add accept include allow offer test document install provide also ship")

# Words that are alike enough to show a shared topic, though not a restatement.
SYNONYMS = {
    stem(word): stem(group.split()[0])
    for group in (
        "limit cap maximum most ceiling exceed",
        "minimum least",
        "store save persist",
        "delete erase purge",
        "expire expiry expiration ttl lifetime",
        "retry attempt",
        "indent indentation",
        "deploy deployment",
        "validate validation",
        "encrypt encryption",
        "paginate pagination",
        "approve approval",
        "retain retention",
        "format formatter",
        "lint linter",
        "bundle bundler",
        "auth authenticate",
        "enable turn",
    )
    for word in group.split()
}

# Alternatives for one job: choosing one usually rules out the others.
_RIVALS = (
    "postgres mysql mariadb sqlite mongodb dynamodb cassandra redis memcached oracle firestore",
    "redis kafka rabbitmq sqs nats celery postgres pubsub",
    "npm pnpm yarn bun",
    "pip uv poetry conda pipenv pdm",
    "jest vitest mocha jasmine",
    "pytest unittest",
    "playwright cypress selenium puppeteer",
    "webpack vite esbuild rollup parcel",
    "react vue svelte angular",
    "django flask fastapi",
    "express fastify koa hono",
    "prisma drizzle typeorm sequelize",
    "black ruff flake8 pylint",
    "eslint biome prettier",
    "requests httpx aiohttp",
    "axios fetch",
    "python rust golang java kotlin typescript javascript ruby php c c++ c# swift",
    "aws gcp azure vercel netlify heroku cloudflare fly.io",
    "rest graphql grpc soap",
    "websockets sse polling",
    "json yaml toml xml protobuf csv ini",
    "jwt sessions",
    "cookies localstorage",
    "bcrypt argon2 argon2id scrypt md5 sha256",
    "uuid ulid integer bigint serial",
    "float integer decimal",
    "tabs spaces",
    "camelcase snake_case kebab pascalcase",
    "rebase squash merge",
    "main master develop trunk",
    "utc local",
    "http https",
    "mit apache gpl agpl bsd",
    "monday tuesday wednesday thursday friday saturday sunday",
    "hourly daily nightly weekly monthly quarterly yearly",
    "english german french spanish chinese japanese",
    "seconds milliseconds",
    "cursor offset",
    "threads processes asyncio",
    "monorepo polyrepo",
    "monolith microservices",
    "server client browser",
    "frontend backend",
    "sync async",
    "before after",
    "true false",
    "public private internal",
    "soft hard",
    "single double multiple",
    "light dark",
    "first last",
    "oldest newest",
    "ascending descending",
    "lowercase uppercase",
    "manual automatic",
    "eager eagerly lazy lazily",
    "optimistic pessimistic",
    "mutable immutable",
    "stateful stateless",
    "sensitive insensitive",
    "relative absolute",
    "static dynamic",
    "parallel serially sequentially concurrently",
    "open closed",
    "show hide",
    "increase decrease",
    "named default",
    "memory disk",
    "inline separate",
    "singular plural",
    "left right",
    "top bottom",
)
RIVAL_GROUPS: dict[str, set[int]] = {}
for _number, _group in enumerate(_RIVALS):
    for _key in stems(_group):
        RIVAL_GROUPS.setdefault(_key, set()).add(_number)

# Places that each have rules of their own: a difference here is no disagreement.
SETTINGS = stems(
    "production staging development ci linux macos windows ios android mobile desktop web"
)
