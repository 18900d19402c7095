"""The pages. Each shows the blocks of the reports, and everything that a reader chooses is in its URL."""

from fastapi import APIRouter, Depends

from silcorr.server.pages import (
    analyses,
    cancelling,
    corrections,
    explorer,
    layout,
    listings,
    more,
    nights,
    overview,
    runs,
    sign_in,
    status,
    suites,
    tuning,
    uploading,
    worklist,
    workload,
    writes,
)

router = APIRouter()
router.include_router(layout.router)
router.include_router(sign_in.router)
for module in (
    overview,
    status,
    nights,
    runs,
    analyses,
    explorer,
    listings,
    more,
    suites,
    tuning,
    worklist,
    corrections,
    workload,
    writes,
    uploading,
    cancelling,
):
    router.include_router(module.router, dependencies=[Depends(sign_in.require_viewer)])
