"""`serve --compat`: other engines' APIs, each translated into searches of the one Index.

The short cut and routes.py both hand a call to answers.py, which has algolia.py or opensearch.py
read it and write its reply.
"""

ALGOLIA, OPENSEARCH = PROTOCOLS = "algolia", "opensearch"
