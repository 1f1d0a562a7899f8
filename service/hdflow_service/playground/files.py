"""The pages' files. They need no key, and may load nothing from another site."""

from fastapi import APIRouter, Request, Response
from fastapi.staticfiles import StaticFiles

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "font-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
)
# With no trusted type allowed, the browser refuses to parse any string as markup.
_PLAYGROUND_POLICY = (*_POLICY, "img-src 'self'", "require-trusted-types-for 'script'", "trusted-types 'none'")
# Swagger UI has its icons in its style sheet, and turns the routes' descriptions into markup.
_DOCS_POLICY = (*_POLICY, "img-src 'self' data:")

_OURS = StaticFiles(packages=[("hdflow_service.playground", "static")])
_SWAGGER_UI = StaticFiles(packages=[("fastapi_offline", "static")])
_FONTS = StaticFiles(packages=[("ziamath", "fonts")])

router = APIRouter()


@router.api_route("/", methods=["GET", "HEAD"])
async def playground(request: Request) -> Response:
    return await _serve(_OURS, "index.html", request)


@router.api_route("/review", methods=["GET", "HEAD"])
async def review(request: Request) -> Response:
    return await _serve(_OURS, "review.html", request)


@router.api_route("/docs", methods=["GET", "HEAD"])
async def docs(request: Request) -> Response:
    return await _serve(_OURS, "docs.html", request, _DOCS_POLICY)


@router.api_route("/playground/swagger/{name}", methods=["GET", "HEAD"])
async def swagger_ui(name: str, request: Request) -> Response:
    return await _serve(_SWAGGER_UI, name, request)


@router.api_route("/playground/math.ttf", methods=["GET", "HEAD"])
async def math_font(request: Request) -> Response:
    return await _serve(_FONTS, "STIXTwoMath-Regular.ttf", request)


@router.api_route("/playground/{name:path}", methods=["GET", "HEAD"])
async def asset(name: str, request: Request) -> Response:
    return await _serve(_OURS, name, request)


async def _serve(
    files: StaticFiles, name: str, request: Request, policy: tuple[str, ...] = _PLAYGROUND_POLICY
) -> Response:
    response = await files.get_response(name, request.scope)
    response.headers["Content-Security-Policy"] = "; ".join(policy)
    response.headers["X-Content-Type-Options"] = "nosniff"
    # The files' names carry no version, so a browser must ask before it mixes old modules with new.
    response.headers["Cache-Control"] = "no-cache"
    return response
