"""The routes of the rules view."""

from fastapi import APIRouter

router = APIRouter(prefix="/rules")
