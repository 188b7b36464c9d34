"""Reading a machine's crontabs, systemd timers and launchd jobs. Nothing here changes them."""
