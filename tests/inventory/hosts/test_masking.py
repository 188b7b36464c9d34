import subprocess

import pytest

from wfq.inventory.adopted_script import script_for
from wfq.inventory.hosts.masking import masked, masked_environment
from wfq.model.host_jobs import MASK, Call, Launch

# What stands between « and » is the secret.
SECRETS = [
    "mysqldump -u root -p«hunter2» shop | gzip",
    "mysqldump -uroot -p'«$hun ter2»' shop",
    'mysql --password="«hunter 2»" -e "select 1"',
    "backup --password «hunter2» --to /srv",
    "backup -api-key=«hunter2» --client-secret «-hunter2»",
    "curl -u bob:«hunter2» https://example.com/a",
    "curl -fsSu 'bob:«hunter2»' https://example.com/a",
    "curl -ubob:«hunter2» --proxy-user bob:«hunter3» https://example.com/a",
    "curl --user=bob:«hunter2» https://example.com/a",
    "curl -u «hunter2»: https://example.com/a",
    "curl -H 'Authorization: Bearer «hunter2»' -H \"X-Api-Key: «hunter3»\" https://example.com",
    "wget --header='Authorization: Basic «aHVudGVy»' https://example.com",
    "curl -d 'user=bob&password=«hunter2»&x=1' https://example.com",
    """curl -d '{"user": "bob", "token": "«hunter2»"}' https://example.com""",
    "psql postgres://bob:«hun/t@er2»@db/shop -c vacuum",
    "psql 'host=db password=«hunter2» user=bob'",
    "redis-cli -u redis://:«hunter2»@db save; redis-cli -a «hunter3» save",
    "git pull https://«hunter2»@example.com/a.git",
    "job && curl -fsS https://hc-ping.com/«bob/nightly»",
    "curl -d hi ntfy.sh/«bobs-topic»",
    "curl https://hooks.slack.com/«services/T0/B0/hunter2»",
    "curl https://example.com/cron/«3f2b8c1e-0a4d-4e6f-9b7a-1c2d3e4f5a6b»/run",
    "curl https://example.com/cron/«aB3dE5gH9k»",
    "wget -qO- 'https://example.com/cron.php?k=«hunter2»&n=1&«hunter3»'",
    'curl "https://$HOST/run?key=«hunter2»&day=$(date +%F)"',
    "PGPASSWORD=«hunter2» LANG=C pg_dump shop",
    "export BUCKET='«hunter 2»'; db_pass=«hunter3» run",
    "sshpass -p «hunter2» ssh db",
    "ssh db 'mysqldump -p«hunter2» shop' > 'a b'",
    "bash -c \"TOKEN=«hunter2» curl -u 'bob:«hunter3»' $URL\"",
    'echo "$(mysql -p«hunter2» -e "select 1")" `curl -u a:«hunter3» x`',
    "echo «hunter2» | docker login --password-stdin",
    "kinit bob <<< '«hunter2»'",
    "openssl enc -pass «pass:hunter2» -k «hunter3»",
    "lftp -u bob,«hunter2» ftp.example.com; smbclient //nas/a -U 'bob%«hunter3»' -c ls",
    "pt-archiver --source h=db,u=bob,p=«hunter2» --purge",
    "sendEmail -xu bob -xp «hunter2»; ncftpput -u bob -p «hunter3» host /to a",
    "backup # the password is «hunter2» and the old pw: «hunter3»",
    "/opt/backup.sh -u bob -p «hunter2»; imapsync --password1 «hunter3»",
    "mysqladmin password «hunter2»; aws configure set aws_secret_access_key «hunter3»",
    "expdp system/«hunter2» directory=d; net rpc shutdown -U bob%«hunter3»",
    "curl -d '<password>«hunter2»</password>' a; echo «hunter3» | cryptsetup open a b",
    "sqlplus scott/«tiger»@orcl",
    "upload «0123456789abcdef0123456789abcdef01234567» «gh" + "p_" + "a1B2" * 9 + "»",
    "upload «wJa1rXUtnF3MI/K7MdEN6/bPxRf1CYz8Lq2Vn4Hs»",
    "mysql -p«hunter2» 'never closed",
]
HARMLESS = [
    "mkdir -p /srv/a && cp -pr a b && ssh -p 2222 bob@db uptime",
    "mysqldump -u root -p shop > /var/backups/shop-$(date +%F).sql",
    'curl -H "Authorization: Bearer $TOKEN" -u "bob:${PASS}" https://example.com/v1/reports/daily',
    'backup --password "$(cat /etc/backup/password)" --password-file /etc/p --no-auth x',
    "rsync -a /srv/www/ bob@backup.example.com:/volume1/backups/www-2024/ # nightly",
    "/home/bob/.virtualenvs/shop-py311/bin/python manage.py clearsessions >/dev/null 2>&1",
    "tunnel -u bob -p 2222; cp -u -v -p a b; sqlplus / @sql/report.sql",
    "DEBUG=0 PATH=/opt/bin:$PATH run --keep-daily=7",
]


@pytest.mark.parametrize("marked", SECRETS)
def test_a_secret_is_masked_and_nothing_else(marked):
    pieces = marked.replace("»", "«").split("«")
    assert masked("".join(pieces)) == MASK.join(pieces[::2]).replace(f"{MASK}: h", f"{MASK} h")


@pytest.mark.parametrize("command", HARMLESS)
def test_a_command_with_no_secret_stays_whole(command):
    assert masked(command) == command


def test_only_variables_known_to_be_harmless_keep_their_values():
    given = {"PATH": "/bin", "DEBUG": "1", "EMPTY": "", "BUCKET": "b", "PIN": "12"}
    assert masked_environment(given) == given | {"BUCKET": MASK, "PIN": MASK}


@pytest.mark.parametrize(
    "word",
    [
        "--token=«a\\ b*»",
        "--token='«a $b\"»'",
        '--token="«a  b*»"',
        "\"$(printf %s --token='«a  b»')\"",
        "\"it's\" \\' --token '«a  b»' \"`echo --token=«ab»`\"",
    ],
)
def test_a_masked_command_does_the_same_once_its_secrets_are_set(word):
    pieces = f"printf '<%s>' {word} >&2".replace("»", "«").split("«")
    original = ["/bin/sh", "-c", "".join(pieces)]
    script = script_for("job", Launch((Call((*original[:2], masked(original[2]))),)))
    values = (piece.replace("\\", "") for piece in pieces[1::2])
    given = dict(zip(script.secrets, values, strict=True))
    before, after = (
        subprocess.run(argv, env=given, capture_output=True, check=True).stderr
        for argv in (original, script.argv)
    )
    assert after == before
