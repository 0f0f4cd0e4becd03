"""The routes of the drive view."""

from fastapi import APIRouter

router = APIRouter(prefix="/drive")
