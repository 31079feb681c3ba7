import pytest
from corpora import write_file

ENGLISH_TEXT = """The king crab. King crabs and a crab of the king. Alaskan king crab fishing.
She has facial hair, a women's newspaper and the workers' newspaper.
A flock of pigeons in the airflow, or an air-current. The crown of an emperor.
"""


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return write_file(tmp_path_factory.mktemp("english"), ENGLISH_TEXT)


@pytest.fixture(scope="session")
def dictionary():
    return {
        "konge": ["king", "king", "boss"],
        "krabbe": ["crab", "edible crab"],
        "ansikt": "face",
        "hår": "hair",
        "kvinne": "woman",
        "avis": "newspaper",
        "arbeider": "worker",
        "øye": "eye",
        "flokk": "flock",
        "due": "pigeon",
        "luft": "air",
        "strøm": ["flow", "current"],
        "krone": "crown",
        "keiser": "emperor",
    }
