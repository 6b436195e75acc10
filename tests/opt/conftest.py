import pytest
from opt.running import verify_outputs


@pytest.fixture(autouse=True)
def llvm_accepts_every_output():
    yield
    verify_outputs()
