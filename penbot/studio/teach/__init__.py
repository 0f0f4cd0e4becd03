"""The routes of the teach view."""

from fastapi import APIRouter

router = APIRouter(prefix="/teach")
