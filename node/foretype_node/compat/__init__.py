"""`serve --compat`: other engines' APIs, each translated into searches of the one Index.

The short cut and routes.py both hand a call's key to the node's `Answers`. Through answers.py,
that has algolia.py or opensearch.py read the call and write its reply.
"""

ALGOLIA, OPENSEARCH = PROTOCOLS = "algolia", "opensearch"
