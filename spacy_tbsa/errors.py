"""The error for anything that the user can put right."""


class TbsaError(ValueError):
    """Bad input, settings or files. The command line prints it without a traceback."""
