"""The student's self-check. It runs from a released folder's copy of the engine, so its imports are relative."""
