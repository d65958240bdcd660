"""A server on MCP's Python SDK, with one of each thing that the SDK writes in its own way."""

from datetime import datetime
from typing import Literal

from mcp.server.fastmcp import Context, FastMCP, Image
from pydantic import BaseModel

server = FastMCP("python", log_level="ERROR")


class Address(BaseModel):
    city: str
    floor: int | None = None


class Order(BaseModel):
    item: str
    size: Literal["small", "large"] = "small"
    to: Address


class Confirmation(BaseModel):
    name: str


@server.tool()
def add(a: int, b: int = 1) -> int:
    """Adds two numbers."""
    return a + b


@server.tool()
def split(text: str) -> list[str]:
    return text.split()


@server.tool()
def place(order: Order) -> Order:
    return order


@server.tool()
def weekday(when: datetime) -> str:
    return when.strftime("%A")


@server.tool()
def nothing() -> None:
    pass


@server.tool()
def picture() -> Image:
    return Image(data=b"pixels", format="png")


@server.tool()
def fail() -> str:
    raise ValueError("It failed, as asked.")


@server.tool()
async def confirm(context: Context) -> str:
    await context.report_progress(1, 2, "Asking")
    await context.warning("About to ask.")
    answer = await context.elicit("Who confirms?", Confirmation)
    return f"{answer.action} by {answer.data.name}"


@server.resource("notes://today")
def today() -> str:
    return "Grüße"


@server.resource("notes://by-day/{day}")
def by_day(day: str) -> bytes:
    return day.encode()


@server.prompt()
def review(code: str) -> str:
    return f"Review this: {code}"


server.run()
