"""Translation of the Python parameters in the library's messages to command-line flags."""

import re
from dataclasses import fields

import click

from gpmeasures.evolution.settings import Settings

#: `name` or `name=value`, in backticks.
_PARAMETER = re.compile(r"`(\w+)(?:=([^`]+))?`")


def replace_parameter_names(message: str, group: click.Group, command_name: str | None) -> str:
    """Replace each backticked parameter in `message` by its flag in the command `command_name`.

    A parameter that this command lacks gets its flag from another command of `group`. This relies
    on each Click option having the name of the Python parameter that it is passed to.
    """
    parameters: dict[str | None, click.Parameter] = {
        parameter.name: parameter
        for command in group.commands.values()
        for parameter in command.params
        if isinstance(parameter, click.Option)
    }
    if command_name == "sweep":
        # The settings of a sweep are keys of its plan file.
        for field in fields(Settings):
            parameters.pop(field.name, None)
    if command_name:
        parameters |= {item.name: item for item in group.commands[command_name].params}

    def replace_match(match: re.Match[str]) -> str:
        name, value = match.groups()
        return _format_parameter(parameters[name], value) if name in parameters else match[0]

    return _PARAMETER.sub(replace_match, message)


def _format_parameter(parameter: click.Parameter, value: str | None) -> str:
    if not isinstance(parameter, click.Option):
        return str(parameter.name).upper()
    flag = max(parameter.opts, key=len)
    if value is None:
        return flag
    if parameter.is_flag:
        flag_value = "False" if parameter.flag_value is False else "True"
        return flag if value == flag_value else f"no {flag}"
    text = value.strip("[]").strip("'\"")
    return f'{flag} "{text}"' if " " in text else f"{flag} {text}"
