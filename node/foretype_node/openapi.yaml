openapi: 3.1.0
info:
  title: Foretype
  version: "1"
  description: Search-box suggestions. An answer is the same for every visitor.
paths:
  /api/v1/autocomplete:
    get:
      operationId: autocomplete
      summary: Suggestions for what has been typed
      parameters:
        - name: q
          in: query
          required: true
          description: Text that is too short, or over 256 characters, gets an empty list.
          schema: {type: string}
          example: ao th
        - name: limit
          in: query
          description: Clamped between 1 and the version's top, which is 10 by default.
          schema: {type: integer, default: 10}
        - name: filter
          in: query
          description: >-
            `tag:value`, or `-tag:value` to leave those out. Different tags combine with AND, and
            values of one tag with OR.
          schema: {type: array, items: {type: string}}
        - name: detail
          in: query
          description: Makes each suggestion an object.
          schema: {type: boolean, default: false}
        - name: products
          in: query
          description: Adds a separate list of up to this many products.
          schema: {type: integer}
        - name: market
          in: query
          description: Ranks by this market's own searches. An unknown one gets the overall ranking.
          schema: {type: string}
        - name: If-None-Match
          in: header
          schema: {type: string}
      responses:
        "200":
          description: The suggestions, best first.
          headers:
            Foretype-Version:
              description: The snapshot that answered.
              schema: {type: string}
            Foretype-Degraded:
              description: The shards that did not answer, if any. The list may then be short or empty.
              schema: {type: string}
            ETag:
              schema: {type: string}
            Cache-Control:
              schema: {type: string}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Answer"}
        "304":
          description: The answer with that ETag still holds.
        "400": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Error"}
  /opensearch:
    get:
      operationId: opensearch
      summary: The same suggestions, in the OpenSearch Suggestions format
      parameters:
        - {name: q, in: query, required: true, schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, default: 10}}
        - {name: filter, in: query, schema: {type: array, items: {type: string}}}
      responses:
        "200":
          description: The `q` that was sent, then the suggestions.
          content:
            application/x-suggestions+json:
              schema:
                type: array
                prefixItems: [{type: string}, {type: array, items: {type: string}}]
        "400": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Error"}
  /opensearch.xml:
    get:
      operationId: opensearchDescription
      summary: The OpenSearch description
      responses:
        "200":
          description: The file.
          content:
            application/opensearchdescription+xml:
              schema: {type: string}
  /foretype.js:
    get:
      operationId: widget
      summary: The search box, as an ES module
      responses:
        "200":
          description: The file.
          content:
            text/javascript:
              schema: {type: string}
  /foretype.d.ts:
    get:
      operationId: widgetTypes
      summary: The search box's type declarations
      responses:
        "200":
          description: The file.
          content:
            text/plain:
              schema: {type: string}
  /foretype-react.js:
    get:
      operationId: reactHook
      summary: The React hook
      responses:
        "200":
          description: The file.
          content:
            text/javascript:
              schema: {type: string}
  /foretype-react.d.ts:
    get:
      operationId: reactHookTypes
      summary: The React hook's type declarations
      responses:
        "200":
          description: The file.
          content:
            text/plain:
              schema: {type: string}
  /1/indexes/*/queries:
    x-compat: algolia
    post:
      operationId: algolia
      summary: Up to 10 searches, as Algolia's clients send them
      requestBody:
        required: true
        description: At most 8,192 bytes of JSON, under any content type.
        content:
          application/json:
            schema:
              type: object
              required: [requests]
              properties:
                requests:
                  type: array
                  maxItems: 10
                  items:
                    type: object
                    required: [indexName]
                    properties:
                      indexName: {type: string, pattern: "^(suggestions|products)(_.*)?$"}
                      query: {type: string}
                      hitsPerPage: {type: integer, minimum: 0, default: 20}
                      params: {type: string, description: "More parameters, URL-encoded."}
            example: {requests: [{indexName: suggestions, query: ao th, hitsPerPage: 5}]}
      responses:
        "200":
          description: Under `results`, the `hits` of each search.
        4XX:
          description: Algolia's error, with `message` and `status`.
  /suggestions/_search:
    x-compat: opensearch
    post:
      operationId: completionSuggester
      summary: Up to 10 of OpenSearch's completion suggesters
      requestBody:
        required: true
        description: At most 8,192 bytes.
        content:
          application/json:
            schema:
              type: object
              required: [suggest]
              properties:
                suggest: {type: object}
            example: {suggest: {found: {prefix: ao th, completion: {field: suggest, size: 5}}}}
      responses:
        "200":
          description: Under `suggest`, the `options` of each suggester.
        4XX:
          description: OpenSearch's error, with `error.type`, `error.reason` and `status`.
  /healthz:
    get:
      operationId: healthz
      summary: Whether the node is alive
      responses:
        "200": {description: It is.}
  /readyz:
    get:
      operationId: readyz
      summary: Whether the node should be sent suggest calls
      responses:
        "200":
          description: It should.
          content:
            application/json:
              schema:
                type: object
                required: [ready, version]
                properties:
                  ready: {const: true}
                  version: {type: string}
        "503": {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      operationId: metrics
      summary: Prometheus metrics, for all of the node's workers
      responses:
        "200":
          description: The text format.
          content:
            text/plain:
              schema: {type: string}
components:
  responses:
    Error:
      description: What is wrong, in words.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error: {type: string}
  schemas:
    Answer:
      type: object
      required: [query, suggestions]
      properties:
        query: {type: string, description: The `q` that was sent.}
        degraded: {const: true, description: Only when a shard did not answer.}
        suggestions:
          type: array
          description: Strings, or objects with `detail=true`.
          items:
            oneOf:
              - type: string
              - $ref: "#/components/schemas/Suggestion"
        products:
          type: array
          description: Only with `products`.
          items: {$ref: "#/components/schemas/Suggestion"}
    Suggestion:
      type: object
      required: [text, kind, match, highlights]
      properties:
        text: {type: string}
        kind: {enum: [query, phrase, product, brand, category]}
        match:
          enum: [start, word, any-order, form, synonym, completion, typo, layout, partial, pinned]
        highlights:
          type: array
          description: Ranges [start, end) of `text`, in Unicode code points.
          items: {type: array, items: {type: integer}, minItems: 2, maxItems: 2}
        id: {type: string}
        url: {type: string}
        image: {type: string}
        categories:
          type: array
          description: The main categories of the products that a suggestion finds, best first.
          items: {type: string}
        brand: {type: string}
        price: {type: number}
        currency: {type: string, description: An ISO 4217 code.}
        in_stock: {type: boolean, description: Absent where the catalogue does not say.}
        fields:
          type: object
          description: The columns that `foretype build --field` chose.
          additionalProperties: {type: string}
