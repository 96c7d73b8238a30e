"""The client for Eigenlink. `inputs` has the types of what is sent, and `answers` of the rest."""

from eigenlink_client import answers, inputs
from eigenlink_client._async import AsyncClient
from eigenlink_client._errors import EigenlinkError
from eigenlink_client._sync import Client
from eigenlink_client._tokens import sign_token

__all__ = ["AsyncClient", "Client", "EigenlinkError", "answers", "inputs", "sign_token"]
