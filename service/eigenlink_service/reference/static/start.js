const url = document.querySelector("#reference").dataset.document;
SwaggerUIBundle({ url, dom_id: "#reference", tryItOutEnabled: true, validatorUrl: null });
