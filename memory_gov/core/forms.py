from django.forms.renderers import TemplatesSetting


class Renderer(TemplatesSetting):
    """`{{ form }}` and `{{ form.name.as_field_group }}` in the product's own markup."""

    form_template_name = "components/form.html"
    field_template_name = "components/field.html"
