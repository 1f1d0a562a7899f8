"""The pages: the playground at `/`, a preset's review queue at `/review`, and the API's reference at `/docs`."""

from fastapi import APIRouter

from hdflow_service.playground import files, routes

router = APIRouter(include_in_schema=False)
# The files come last, since their route takes every path below /playground.
router.include_router(routes.router)
router.include_router(files.router)
