import pytest

from wfq.definition.home import Home
from wfq.definition.workspaces.importing import plan_import
from wfq.model.errors import WfqError


def test_a_file_given_for_the_folder_is_called_a_file(desk):
    with pytest.raises(WfqError, match="is a file, and import takes a folder"):
        plan_import(desk.home, Home(desk.check().path), force=False)
