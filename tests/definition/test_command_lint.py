import shlex

import pytest

ASK = {"kind": "human", "prompt": "Go?"}
CAUGHT = {
    "deploy": [
        "git push",
        "/usr/bin/git -C repo -c user.name=x push origin main",
        "env -u HOME A=1 sudo -u bob git push",
        "timeout 60 nice -n 5 git push",
        "gh release create v1",
        "gh -R a/b pr merge 7",
        "npx -y wrangler@3 deploy",
        "wrangler secret put TOKEN",
        "npm publish",
        "bun publish",
        "npm run deploy",
        "bun run deploy:prod",
        "python3 -m twine upload dist/a.whl",
        "./deploy.sh",
        "bash scripts/deploy-site.sh",
        "fly deploy",
        "make -C site build deploy",
        "kubectl -n shop apply -f a.yaml",
        "ssh -i key host 'cd app && git push'",
        "./ops deploy",
        "sudo -ubackup git push",
        "aws deploy create-deployment",
        "bin/ops deploy",
        "python3 manage.py deploy",
        "bash ops deploy",
        "yarn deploy:prod",
        "deno task deploy",
        "./gradlew build deploy",
        "bundle exec cap production deploy",
        'trap "git push" EXIT',
        "find . -exec true {} + -execdir git push \\;",
        "docker compose -f prod.yaml push",
        "docker buildx build --push .",
        "docker buildx build -o type=registry .",
        "vercel --prod",
        "vercel ./site --prod",
        "kubectl delete pod x",
    ],
    "outbound": [
        "http https://example.com/api a=1",
        "xh -a me:pw example.com count:=1",
        "bun tools/Gmail.ts send --to a",
        "bun run Relay.ts send hello",
        "curl -X POST https://example.com",
        "curl -sSXPUT https://example.com",
        "curl --request=delete https://example.com",
        "curl -fsS -d @body.json https://example.com",
        "curl --json {} https://example.com",
        "wget --post-data a=1 https://example.com",
        "gh api -X PATCH repos/a/b",
        "mail -s Hello a@example.com",
    ],
    "money": ["dd-cli order lunch", "stripe refunds create", "stripe post /v1/charges"],
}
PASSED = [
    "pytest deploy",
    "sudo -iu deploy psql",
    "python3 -m mypy deploy",
    ".venv/bin/black deploy",
    "./node_modules/.bin/eslint deploy",
    "gofmt -l deploy",
    "/usr/bin/sha256sum deploy",
    "journalctl -u deploy",
    "crontab -u deploy -l",
    "pg_dump deploy",
    'psql deploy -c "select 1"',
    "make -n deploy",
    "make -C deploy test",
    "just --dry-run deploy",
    "npm run deploy:check",
    "cap production deploy:check",
    "find deploy -name git -exec grep push {} +",
    'trap "echo git push" EXIT',
    "http -a me:a=b https://example.com/?a=1 q==1 Cookie:a=1",
    "http GET example.com a=1",
    "stripe get /v1/charges",
    "docker buildx build .",
    "docker run img --push",
    "vercel build --prod",
    "vercel --version",
    "kubectl delete pod x --dry-run=client",
    "git log --grep push",
    "git -C push status",
    "git stash push",
    "git push --dry-run",
    "git commit -m 'git push'",
    "echo git push",
    "grep -r deploy .",
    "cat deploy.sh",
    "ls deploy",
    "./deploy-status.sh",
    "command -v deploy",
    "gh release list",
    "gh pr view merge",
    "wrangler secret list",
    "kubectl get deploy",
    "npm view publish",
    "bun gmail.ts list send",
    "dd-cli orders",
    "curl -fsSL -D headers.txt https://example.com",
    "curl -G -d q=1 https://example.com",
    "curl -X GET -d q=1 https://example.com",
    "python3 -c deploy",
    "python3 report.py --stage prod",
]


def issues(desk, argv, effects=("write",), **more):
    step = {"argv": argv, "side_effects": list(effects), "needs": ["ask"], **more}
    return desk.check({"ask": ASK, "a": step}).issues


@pytest.mark.parametrize(
    ("effect", "line"), [(effect, line) for effect in CAUGHT for line in CAUGHT[effect]]
)
def test_a_known_command_must_declare_its_effect(desk, effect, line):
    for argv in (shlex.split(line), ["sh", "-c", line]):
        (issue,) = issues(desk, argv)
        assert (issue.code, issue.path) == ("undeclared-side-effect", "steps.a.argv")
        assert f"Add {effect} " in issue.message
        assert issues(desk, argv, [effect]) == []


@pytest.mark.parametrize("line", PASSED)
def test_a_command_that_only_mentions_one_passes(desk, line):
    assert issues(desk, shlex.split(line)) == issues(desk, ["sh", "-c", line]) == []


@pytest.mark.parametrize(
    ("script", "caught"),
    [
        ("cd repo&&git push", True),
        ("make || true; exec git push", True),
        ("yes | A=1 git 2>/dev/null push", True),
        ("if true; then git push; fi", True),
        ("(cd repo\ngit \\\n  push)", True),
        ('echo "done: $(git push 2>&1)"', True),
        ("echo `git push`", True),
        ("""bash -lc "eval 'git push'" """, True),
        ('"$HOME/bin/git" "push', True),
        ("cat <<EOF\ntext\nEOF\ngit push", True),
        ("f() { git push; }; f", True),
        ("function f { git push; }; f", True),
        ("function f () {\n git push\n}\nf", True),
        ("bash <<EOF\ngit push\nEOF", True),
        ("ssh h <<'EOF' | tee log\ncd app\ngit push\nEOF", True),
        ("ssh h 'cd app && sudo bash -s prod' <<EOF\ngit push\nEOF", True),
        ("cat <<EOF | sh\ngit push\nEOF", True),
        ("sh <<< 'git push'", True),
        ("bash notes.sh <<EOF\ngit push\nEOF", False),
        ("ssh h 'cat > notes' <<EOF\ngit push\nEOF", False),
        ("cat <<EOF; sh\ngit push\nEOF", False),
        ("cat <<'EOF'\ngit push\nEOF", False),
        ("echo 'a; git push' \"b && git push\"", False),
        ("echo '$(git push)'", False),
        ("true # ; git push", False),
        ("date > deploy.sh", False),
        ("echo $(date) git push", False),
        ("git log | grep push", False),
        ("eval " * 5000 + "(" * 5000, False),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_shells_script_is_read_as_the_shell_would(desk, script, caught):
    assert len(issues(desk, ["bash", "-euo", "pipefail", "-c", script])) == caught


def test_a_push_may_be_called_outbound_unless_that_skips_the_approval(desk):
    assert issues(desk, ["git", "push"], ["outbound"]) == []
    (issue,) = issues(desk, ["git", "push"], ["outbound"], recipient="principal")
    assert issue.code == "undeclared-side-effect"
