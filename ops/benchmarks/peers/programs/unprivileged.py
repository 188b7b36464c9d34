"""Becomes the program that its arguments name, as `nobody` if it was started by root."""

import os
import pwd
import sys

if __name__ == "__main__":
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        os.setgroups([])
        os.setgid(nobody.pw_gid)
        os.setuid(nobody.pw_uid)
    os.chdir("/")
    os.execv(sys.argv[1], sys.argv[1:])
