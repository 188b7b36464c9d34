from tests.inventory.hosts.machines import machine as machine
