import pytest

from tests.small_models import need_training_extra


@pytest.fixture(autouse=True, scope="session")
def keras_started():
    need_training_extra()
    from tweetpulse_trainer.device import start_keras

    start_keras(0)
