"""A folder for each page, with the pieces that only it uses.

It is not called ``pages``: Streamlit would take that for its older kind of navigation, and answer
the first link that it is sent with "Page not found".
"""
