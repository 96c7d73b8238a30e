"""What a page of HTML says of itself, whether it was fetched or lies in a folder.

trafilatura would find the main text too, but at a tenth of the speed that reading a site needs.
"""
