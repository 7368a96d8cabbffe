import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mneia_tui.text.redaction import MASK, redact

# Made up, and put together here so that no scanner takes this file for a leak.
RANDOM = "q7Zk2Lm9Xc4Vb8Nw3Rt6Yh1Jd5Fg0Ps8Ua2E"
COMMIT = "4f2a9c1d0b7e6a5f3c2d1e0f9a8b7c6d5e4f3a2b"
PREFIXES = "sk- sk-ant-api03- sk-proj- sk_live_ ghp_ github_pat_ glpat- xoxb-12- AIza npm_ hf_"
TOKENS = [prefix + RANDOM for prefix in PREFIXES.split()]
TOKENS += ["AKIA" + RANDOM[:16].upper(), f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}", "sk-ant-" + "a" * 20]
BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))
BODY = f"{RANDOM}+/\n{RANDOM}\nAb=="
FRAGMENTS = ["password", "token", "api_key", "key", " is ", "=", ": ", '"', "'", " ", "\n", "\\n"]
FRAGMENTS += ["://", "a:", "@", "Bearer ", "curl -u ", "-", "_", ".", "İ", "x1", "&", "sk-", "eyJ"]
FRAGMENTS += [BEGIN, END, RANDOM, f"{RANDOM}\n", MASK]


@pytest.mark.parametrize("token", TOKENS)
@pytest.mark.parametrize(
    "place", ["{}", "Use {} in CI.", '{{"a":"{}"}}', "キーは{}です", "İİ `{}`"]
)
def test_a_token_is_masked(token, place):
    assert redact(place.format(token)) == place.format(MASK)


@pytest.mark.parametrize(
    "block",
    [
        f"{BEGIN}\n{BODY}\n{END}",
        f"{BEGIN}\n{BODY}\n{END}".replace("\n", "\\n"),
        f"{BEGIN}\n{BODY}\n{END}".replace("\n", " "),
        f"{BEGIN}\nDEK-Info: AES-128-CBC,0A\n\n{BODY}\n{END}".replace("\n", "\r\n"),
        f"{BEGIN}\n{BODY}",
        f"{BODY}\n{END}",
    ],
    ids=["whole", "escaped", "one line", "encrypted", "end cut off", "start cut off"],
)
def test_a_private_key_is_masked(block):
    assert redact(f"Use this:\n{block}\nand go on.") == f"Use this:\n{MASK}\nand go on."


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("postgres://app:{}@db.example.com:5432/shop", "hunter"),
        ("postgres://app:{}@db/shop", "p@ss/w0rd"),
        ("postgres://app:{}@db/shop", "*Tr0ub4dor"),
        ("redis://:{}@localhost", "s3cret"),
        ("smtp://dev@example.com:{}@mail.example.com", "s3cret"),
        ("https://{}@git.example.com/shop.git", COMMIT),
        ("https://example.com/?token={}&page=2", RANDOM),
        ("curl -u dev:{} example.com", "hunter"),
        ("mysql -u root -p{}", "S3cr3tPw9"),
        ("Run `mysqldump -h db \\\n  -p{} shop`.", "hunter"),
        ("mariadb -p'{}' shop", "correct horse"),
        ("sshpass -p {} ssh -p 2222 dev@example.com", "hunter"),
        ("docker login -u dev -p {} example.com", "hunter"),
        ("redis-cli -h cache -a {} ping", "hunter"),
        ('sqlcmd -U sa -P "{}"', "hunter"),
        ("mongosh -u dev -p {}", "hunter"),
        ("Authorization: Bearer {}", RANDOM),
        ("Authorization: Basic {}", "ZGV2Omh1bnRlcjI="),
        ("DB_PASSWORD={}", "hunter"),
        ("DB_PASS={}", "hunter2"),
        ("page_token = {}", RANDOM),
        ("Design token: {}", COMMIT),
        ("API_TOKEN={}", "next_page_2"),
        ("BACKEND_TOKEN={}", "blue-horse-42"),
        ("token: {}", "correct-horse-42"),
        ("STRIPE_KEY={}", RANDOM),
        ("SECRET={} make", RANDOM * 200),
        ("aws_secret_access_key     = {}", f"{RANDOM}/a+b"),
        ('{{"password": "{}"}}', "correct horse"),
        ('{{\\"apiKey\\": \\"{}\\"}}', RANDOM),
        ("İİİ password: {}", "hunter2"),
        ("The password for staging is {}.", "Tr0ub4dor&3"),
        ("deploy --api-key {} --fast", RANDOM),
    ],
    ids=lambda value: value[:30],
)
def test_a_secret_is_masked_by_where_it_stands(place, secret):
    assert redact(place.format(secret)) == place.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        f"Reverted in {COMMIT}, after 4f2a9c1.",
        f"The tests pass: {COMMIT}",
        "No API key is needed.",
        "Design token: color-primary-500",
        "page_token = next_page_2",
        'nextPageToken: "page2", and the theme token is --spacing-inline-2xl',
        "The token: color.brand.600, or eos_token=endOfText2",
        "mysql -u root -p shop, or mysql -P3306 -p$DB_PASSWORD --protocol=tcp",
        "docker run --name mysql -p3306:3306 db; docker run --name mongo -p 27017:27017 db",
        "mysql --version && mkdir -pv out",
        "The password is hashed with argon2id, and the token is short-lived.",
        "Session 62bd7a42-95b1-433e-9fd4-1b969e964e24",
        "API_KEY=$STRIPE_KEY and password=${DB_PASSWORD} and token=<your token>",
        'token = os.environ["TOKEN"]; password = form.password',
        "password: str, max_tokens=4096, cache_key=user_v2",
        "The primary key is order_line_item_id_v2.",
        "postgres://app:${PASSWORD}@db/shop and ssh://git@example.com/shop",
        "http://localhost:8080/users/dev@example.com",
        "The task-runner-configuration-v2 uses sk-learn and Bearer authentication.",
        f"A key starts with {BEGIN}, so look for that.",
    ],
)
def test_ordinary_text_survives(text):
    assert redact(text) == text


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join) | st.text())
def test_masking_twice_changes_nothing_more(text):
    assert redact(redact(text)) == redact(text)


@settings(max_examples=300)
@given(
    *[st.lists(st.sampled_from(FRAGMENTS), max_size=6).map("".join)] * 2, st.sampled_from(TOKENS)
)
def test_no_surroundings_let_a_token_through(before, after, token):
    assert token not in redact(f"{before} {token} {after}")


def test_repetitive_text_does_not_blow_up():
    short = [*FRAGMENTS, "token:", "key=", "password is ", 'password:"', "://a:", "://a:b@"]
    short += ["curl ", "mysql -a ", "mysql -p'", "bearer a", "secret for a "]
    # These scan far ahead at little cost a step, so only a long text would show quadratic time.
    long = ["_eyJ", "_SG.", "_sk-", "_xoxb", f"{BEGIN} Version: ", f"{BEGIN}\n{RANDOM}"]
    script = (
        "from mneia_tui.text.redaction import redact\n"
        f"for units, size in ({short!a}, 100_000), ({long!a}, 2_000_000):\n"
        f"    for unit in units: redact(unit * (size // len(unit)) + {END!r})"
    )
    # A running pattern cannot be interrupted, but its process can.
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)


@pytest.mark.parametrize(
    "text",
    [
        "Пароль от стенда: {}",
        "数据库密码是 {}",
        "数据库密码是{}，别改",
        "Das Passwort ist {}.",
        "La contraseña de la base es {}",
        "Le mot de passe : {}",
        "パスワードは{}です",
        "비밀번호는 {} 입니다",
        "Das Adminpasswort ist {}",
        "password是{}",
        "La password è {}",
        "password：{}",
        "password: {}",
    ],
)
@pytest.mark.parametrize("secret", ["Kx7mQ2vLp9zR", "Grüße2027!x"])
def test_a_password_is_masked_in_widely_used_languages(text, secret):
    assert redact(text.format(secret)) == text.format("[REDACTED]")


@pytest.mark.parametrize(
    "text",
    [
        "Пароль должен быть не короче 12 символов и храниться как argon2id.",
        "密码必须用 PBKDF2-SHA256 加密，见 src/auth/v2/hash.py",
        "Das Passwort wird in config/app2.yaml nie gespeichert. Siehe Ticket4711abc.",
        "Пароль проверяет validatePassword2()",
        "Ключ кэша строится в build_key(user1)",
    ],
)
def test_a_sentence_about_passwords_stays(text):
    assert redact(text) == text
