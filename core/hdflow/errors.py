"""The ways in which a job fails."""

from hdflow.result import Error, Result

HTTP_STATUS = {
    "context_length_exceeded": 400,
    "invalid_check": 400,
    "invalid_file": 400,
    "invalid_version": 400,
    "engine_rejected": 400,
    "engine_error": 502,
    "sandbox_error": 502,
    "model_not_served": 502,
    "overloaded": 503,
    "deadline_exceeded": 504,
}
"""What a waiting caller gets for each code. Any other is a 500."""


def http_status(error: Error) -> int:
    return HTTP_STATUS.get(error.code or "", 500)


class JobError(Exception):
    """Ends a job as `failed`."""

    def __init__(self, code: str, message: str, param: str | None = None) -> None:
        super().__init__(message)
        kind = "invalid_request_error" if HTTP_STATUS.get(code) == 400 else "server_error"
        self.error = Error(message=message, type=kind, param=param, code=code)


class Outage(JobError):
    """The engine or the sandbox is down or loading, so the job may yet succeed later or elsewhere."""


class APIError(Exception):
    """What the client raises when the service refuses a request, or a job fails."""

    def __init__(self, status_code: int, error: Error, result: Result | None = None) -> None:
        super().__init__(status_code, error, result)
        self.status_code = status_code
        self.error = error
        self.result = result
        """The failed job, with its id and the tokens that it spent. None if no job was accepted."""

    def __str__(self) -> str:
        return self.error.message
