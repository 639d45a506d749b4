"""The OpenAPI document: what FastAPI knows, with the plain routes and the bodies that it does not read."""

import re
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from fastapi.openapi.utils import get_openapi
from pydantic import TypeAdapter

from adswitch.service.bodies import EXPERIMENT_NAME
from adswitch.service.web import admin
from adswitch.service.web.visits import Endpoint


def describe(endpoints: Sequence[Endpoint]) -> dict[str, Any]:
    routes = [*admin.router.routes, *admin.public.routes]
    document = get_openapi(title="adswitch", version=version("adswitch"), routes=routes)
    components = document["components"]
    components["securitySchemes"]["client"] = {
        "type": "http",
        "scheme": "bearer",
        "description": "Any of the three keys",
    }

    def content(kind: type) -> dict[str, Any]:
        schema = TypeAdapter(kind).json_schema(ref_template="#/components/schemas/{model}")
        components["schemas"] |= schema.pop("$defs", {})
        return {"content": {"application/json": {"schema": schema}}}

    for operation in (each for path in document["paths"].values() for each in path.values()):
        for name, kind in admin.BODIES.items():
            if operation["operationId"].startswith(name):
                operation["requestBody"] = content(kind)
    for endpoint in endpoints:
        schemas = {"name": {"type": "string", "pattern": EXPERIMENT_NAME.pattern}, "id": {"type": "string"}}
        refusal = {"description": "A refusal"} | content(endpoint.refusal)
        document["paths"].setdefault(endpoint.path, {})["post"] = {
            "operationId": endpoint.answer.__name__,
            "description": endpoint.answer.__doc__,
            "security": [{"client": []}],
            "parameters": [
                {"name": name, "in": "path", "required": True, "schema": schemas[name]}
                for name in re.findall(r"{(\w+)}", endpoint.path)
            ],
            "requestBody": content(endpoint.body),
            "responses": {
                "200": {"description": "Done"} | content(endpoint.reply),
                "4XX": refusal,
                "503": refusal,
            },
        }
    return document
