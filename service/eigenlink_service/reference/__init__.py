"""`/docs`: the OpenAPI document in Swagger UI, whose files this service serves itself."""

from importlib.resources import files

from flask import Blueprint, Response, render_template

from eigenlink_service.http.prefix import root

SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def blueprint() -> Blueprint:
    routes = Blueprint("reference", __name__, "static", "/docs/static", "templates")
    swagger = str(files("flask_swagger_ui") / "dist")
    routes.register_blueprint(Blueprint("swagger", __name__, swagger, "/docs/swagger"))

    @routes.get("/docs", strict_slashes=False)
    def docs() -> Response:
        response = Response(render_template("reference.html", root=root()))
        response.headers["Cache-Control"] = "no-cache"
        response.headers["Content-Security-Policy"] = SECURITY_POLICY
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    return routes
