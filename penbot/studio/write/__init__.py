"""The routes of the write view."""

from fastapi import APIRouter

router = APIRouter(prefix="/write")
