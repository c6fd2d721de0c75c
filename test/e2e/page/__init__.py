"""The page of `podstall ui`, in Chromium."""
